// Reads a JSON list of {policies, requests}, and prints for each the requests that are not allowed.
// iam.py copies this beside the simulator, which is AGPL and so stays a program of its own.

import { readFileSync } from "node:fs";
import { runSimulation } from "@cloud-copilot/iam-simulate";

const ACCOUNT = "123456789012";

async function verdict(policies, action, resource, contextVariables = {}) {
  // The simulator takes `*` to mean "some resource". Here it means that IAM is given none.
  const applies = (statement) => resource !== "*" || [statement.Resource].flat().includes("*");
  const identityPolicies = policies.map((policy, number) => ({
    name: `policy-${number}`,
    policy: { ...policy, Statement: policy.Statement.filter(applies) },
  }));
  const request = {
    principal: `arn:aws:iam::${ACCOUNT}:user/operator`,
    action,
    resource: { resource, accountId: ACCOUNT },
    contextVariables,
  };
  // A key's own policy has to hand its use to IAM, as the default one does.
  const Statement = [{ Effect: "Allow", Principal: { AWS: ACCOUNT }, Action: "kms:*", Resource: "*" }];
  const resourcePolicy = action.startsWith("kms:") ? { Version: "2012-10-17", Statement } : undefined;
  const result = await runSimulation(
    { request, identityPolicies, resourcePolicy, serviceControlPolicies: [], resourceControlPolicies: [] },
    {},
  );
  return result.resultType === "error" ? JSON.stringify(result.errors) : result.overallResult;
}

const refusals = [];
for (const { policies, requests } of JSON.parse(readFileSync(0, "utf8"))) {
  const refused = [];
  for (const [action, resource, context] of requests) {
    const result = await verdict(policies, action, resource, context);
    if (result !== "Allowed") refused.push(`${action} on ${resource}: ${result}`);
  }
  refusals.push(refused);
}
console.log(JSON.stringify(refusals));

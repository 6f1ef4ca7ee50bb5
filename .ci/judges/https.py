"""pebble and lego issue keelup's Certificate, Traefik serves it, and `status --check` passes.

This stands in for cert-manager, the kubelet, the load balancer and external-dns, and so proves
nothing about them.
"""

import base64
import json
import os
import shutil
import socket
import ssl
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import Failure, installed, main, run, set_sandbox

TRAEFIK = "3.7.1"
HERE = Path(__file__).resolve().parent
ZONE = "edge.example.com"
LOOPBACK = "127.0.0.1"


def install(keelup: Path) -> Path:
    for program in ("pebble", "pebble-challtestsrv", "lego", "openssl"):
        if not shutil.which(program):
            raise Failure(f"{program} is missing: install Debian's pebble, lego and openssl")

    def fetch(folder: Path) -> None:
        ask = (keelup, "sandbox", "--", "printenv", "KEELUP_SANDBOX_PYTHON")
        python = run(*ask, timeout=900).stdout.strip()
        script = HERE.parents[1] / "src/sandbox/install/fetch_packages.py"
        run(python, "-I", script, folder, f"traefik={TRAEFIK}", timeout=900)

    return installed(f"traefik-{TRAEFIK}", fetch) / "bin/traefik"


def free_ports(count: int) -> list[int]:
    # All are held at once, so that they differ.
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [it.getsockname()[1] for it in sockets]


def wait_until(what: str, holds: Callable[[], object]) -> None:
    deadline, cause = time.monotonic() + 30, ""
    while time.monotonic() < deadline:
        try:
            if holds():
                return
        except OSError as error:
            cause = f": {error}"
        time.sleep(0.1)
    raise Failure(f"gave up waiting for {what}{cause}")


@contextmanager
def serving(folder: Path, *words: str | Path, **env: str) -> Iterator[None]:
    """Runs a server, and adds the end of its log to any failure."""
    log = folder / f"{Path(words[0]).name}.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            words, env={**os.environ, **env}, cwd=folder, stdout=output, stderr=output
        )
    try:
        yield
    except Failure as failure:
        raise Failure(f"{failure}\n{log.name}:\n{log.read_text()[-2000:]}") from failure
    finally:
        server.kill()
        server.wait()


def kubectl(words: str, stdin: str = "") -> str:
    return run("kubectl", "--cache-dir=", "-n", "traefik", *words.split(), stdin=stdin).stdout


def get(words: str) -> Any:
    return json.loads(kubectl(f"get {words} -o json"))


@dataclass
class Issued:
    chain: str
    key: str


@dataclass
class Authority:
    """A running pebble, with the name server in which it looks for challenges."""

    folder: Path
    directory_url: str
    name_server: str
    challenges_url: str
    listener_certificate: Path
    root: Path

    def issue(self, label: str, names: list[str]) -> Issued:
        store = self.folder / label
        run(
            "lego",
            *(f"--domains={name}" for name in names),
            f"--server={self.directory_url}",
            f"--path={store}",
            "--accept-tos",
            "--email=operator@example.com",
            "--dns=exec",
            # Without these two, lego would ask the machine's resolver and the zone's real servers.
            f"--dns.resolvers={self.name_server}",
            "--dns.disable-cp",
            "--filename=issued",
            "run",
            env={
                "LEGO_CA_CERTIFICATES": str(self.listener_certificate),
                "LEGO_DISABLE_CNAME_SUPPORT": "true",
                "EXEC_PATH": str(HERE / "acme_hook.py"),
                "EXEC_POLLING_INTERVAL": "1",
                "EXEC_SEQUENCE_INTERVAL": "1",
                "CHALLENGE_SERVER_URL": self.challenges_url,
            },
        )
        chain, key = (store / f"certificates/issued.{kind}" for kind in ("crt", "key"))
        return Issued(chain.read_text(), key.read_text())


@contextmanager
def pebble(folder: Path) -> Iterator[Authority]:
    acme, management, dns, challenges = (f"{LOOPBACK}:{port}" for port in free_ports(4))
    certificate, key = folder / "pebble.crt", folder / "pebble.key"
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=pebble"
    files = ("-out", certificate, "-keyout", key)
    run("openssl", *request.split(), "-addext", f"subjectAltName=IP:{LOOPBACK}", *files)
    settings = {
        "listenAddress": acme,
        "managementListenAddress": management,
        "certificate": str(certificate),
        "privateKey": str(key),
    }
    config, root = folder / "pebble.json", folder / "root.crt"
    config.write_text(json.dumps({"pebble": settings}))

    def save_root() -> int:
        trust = ssl.create_default_context(cafile=certificate)
        url = f"https://{management}/roots/0"
        with urllib.request.urlopen(url, context=trust, timeout=10) as reply:
            return root.write_bytes(reply.read())

    dns_only = (
        f"-dns01={dns}",
        f"-management={challenges}",
        "-http01=",
        "-https01=",
        "-tlsalpn01=",
    )
    # By default pebble sleeps, and refuses good nonces, at random.
    steady = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0"}
    with (
        serving(folder, "pebble-challtestsrv", *dns_only),
        serving(folder, "pebble", f"-config={config}", f"-dnsserver={dns}", **steady),
    ):
        wait_until("pebble", save_root)
        yield Authority(
            folder, f"https://{acme}/dir", dns, f"http://{challenges}", certificate, root
        )


def apply(answers: Path, port: int) -> None:
    # Only root may listen on 443.
    moved = {"name": "websecure", "port": port, "targetPort": "websecure"}
    document = {
        "name": "edge",
        "target": {"existing": {"context": "sandbox"}},
        "dns": {"zones": {"main": {"domain": ZONE}}, "external_dns": {"provider": "google"}},
        "tls": {"enabled": True, "solver": {"google": {"project": "edge-dns"}}},
        "patches": {"ingress.service": {"spec": {"ports": [moved]}}},
    }
    answers.write_text(json.dumps(document))
    run("keelup", "apply", "--yes", "--answers", answers)


def publish() -> str:
    """Gives the Service's host name a record that leads to this machine, and returns that name."""
    service = get("service traefik")
    host: str = service["metadata"]["annotations"]["external-dns.alpha.kubernetes.io/hostname"]
    balancer = service["status"]["loadBalancer"]["ingress"][0]["hostname"]
    delegation = ["example.com NS ns.example.net", f"{ZONE} NS ns.edge.example.net"]
    set_sandbox(dns=[*delegation, f"{host} CNAME {balancer}", f"{balancer} A {LOOPBACK}"])
    return host


def store(certificate: Any, issued: Issued) -> None:
    """Fills the Certificate's Secret and marks it ready, as cert-manager would."""
    # Like cert-manager, this leaves alone the type of the Secret that is there.
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": certificate["spec"]["secretName"]},
        "stringData": {"tls.crt": issued.chain, "tls.key": issued.key},
    }
    kubectl("apply --server-side --field-manager=cert-manager -f -", json.dumps(secret))
    ready = '{"status":{"conditions":[{"type":"Ready","status":"True"}]}}'
    name = certificate["metadata"]["name"]
    kubectl(f"patch certificate {name} --subresource=status --type=merge -p {ready}")


def mount(pod: Any, root: Path) -> str:
    """Writes the pod's projected volume below `root`, and returns where the pod has it."""
    (volume,) = (it for it in pod["volumes"] if "projected" in it)
    mounts = pod["containers"][0]["volumeMounts"]
    path: str = next(it["mountPath"] for it in mounts if it["name"] == volume["name"])
    folder = Path(f"{root}{path}")
    folder.mkdir(parents=True, exist_ok=True)
    for source in volume["projected"]["sources"]:
        ((kind, reference),) = source.items()
        data = get(f"{kind} {reference['name']}")["data"]
        for item in reference.get("items") or [{"key": key, "path": key} for key in data]:
            text = data[item["key"]]
            if kind == "secret":
                text = base64.b64decode(text).decode()
            (folder / item["path"]).write_text(text.replace(path, str(folder)))
    return path


@contextmanager
def traefik(program: Path, folder: Path, port: int) -> Iterator[None]:
    """Runs the Deployment's pod. Only its addresses and its files are moved, to this machine."""
    pod = get("deployment traefik")["spec"]["template"]["spec"]
    container, path = pod["containers"][0], mount(pod, folder)
    secure = next(it["containerPort"] for it in container["ports"] if it["name"] == "websecure")
    args = []
    for arg in container["args"]:
        flag, _, address = arg.partition(".address=:")
        if address:
            # Nothing calls the other entry points, so any port will do.
            moved = port if address == f"{secure}/tcp" else 0
            args.append(f"{flag}.address={LOOPBACK}:{moved}/tcp")
        else:
            args.append(arg.replace(path, f"{folder}{path}"))

    config = json.loads(kubectl("config view --raw --minify -o json"))
    token = kubectl(f"create token {pod['serviceAccountName']}").strip()
    config["users"][0]["user"] = {"token": token}
    kubeconfig = folder / "traefik.kubeconfig"
    kubeconfig.write_text(json.dumps(config))
    with serving(folder, program, *args, KUBECONFIG=str(kubeconfig)):
        yield


def wait_until_served(issued: Issued, name: str, port: int, root: Path) -> None:
    """Waits until a client that trusts only `root` accepts this very certificate for `name`."""
    trust = ssl.create_default_context(cafile=root)
    leaf = "".join(issued.chain.partition(ssl.PEM_FOOTER)[:2])

    def is_served() -> bool:
        with (
            socket.create_connection((LOOPBACK, port), timeout=5) as plain,
            trust.wrap_socket(plain, server_hostname=name) as secure,
        ):
            return secure.getpeercert(binary_form=True) == ssl.PEM_cert_to_DER_cert(leaf)

    wait_until(f"Traefik to serve the certificate for {name}", is_served)


def expect_url(answers: Path, root: Path, state: str, code: int) -> str:
    """Requires this state of the last link, with all others in order, and returns its detail."""
    check = ("keelup", "status", "--check", "--output", "json", "--answers", answers)
    done = run(*check, env={"SSL_CERT_FILE": str(root)}, exits=(0, 3))
    *earlier, last = json.loads(done.stdout)["chain"]
    found = (done.returncode, last["link"], last["state"])
    if found != (code, "url", state) or any(link["state"] != "ok" for link in earlier):
        raise Failure(
            f"`status --check` should exit with {code} and find the url {state}, "
            f"but exited with {done.returncode}:\n{done.stdout}"
        )
    return str(last["detail"])


def judge(program: Path, folder: Path) -> str:
    answers = folder / "answers.yaml"
    with pebble(folder) as authority:
        (port,) = free_ports(1)
        apply(answers, port)
        host, root = publish(), authority.root
        (certificate,) = get("certificates")["items"]
        names = certificate["spec"]["dnsNames"]

        right = authority.issue("right", names)
        store(certificate, right)
        with traefik(program, folder, port):
            for name in (host, ZONE, f"any.{ZONE}"):
                wait_until_served(right, name, port, root)
            expect_url(answers, root, "ok", 0)

        # The mistake. It is served and trusted too, so only its name can be at fault.
        wrong = authority.issue("wrong", ["*.other.example.com"])
        store(certificate, wrong)
        with traefik(program, folder, port):
            wait_until_served(wrong, "any.other.example.com", port, root)
            refusal = expect_url(answers, root, "broken", 3)
    return (
        f"pebble and lego issued {' and '.join(names)}, Traefik {TRAEFIK} served it, "
        "and `status --check` passed\n"
        f"a certificate for other names was rejected: {refusal}"
    )


if __name__ == "__main__":
    main(install, judge)

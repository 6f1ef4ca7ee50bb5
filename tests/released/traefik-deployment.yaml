apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/name: traefik
    app.kubernetes.io/managed-by: keelup
  name: traefik
  namespace: traefik
  annotations:
    keelup/cluster: existing/edge
    keelup/address: ingress.deployment
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: traefik
  strategy:
    type: RollingUpdate
  template:
    metadata:
      annotations:
        prometheus.io/port: "9100"
        prometheus.io/scrape: "true"
      labels:
        app.kubernetes.io/name: traefik
    spec:
      containers:
      - args:
        - --entryPoints.web.address=:8000/tcp
        - --entryPoints.websecure.address=:8443/tcp
        - --entryPoints.traefik.address=:8080/tcp
        - --entryPoints.metrics.address=:9100/tcp
        - --entryPoints.tcp-22.address=:9000/tcp
        - --entryPoints.web.asDefault=true
        - --entryPoints.websecure.asDefault=true
        - --entryPoints.websecure.http.tls=true
        - --ping=true
        - --global.checkNewVersion=false
        - --providers.kubernetesingress
        - --providers.kubernetesingress.ingressendpoint.publishedservice=traefik/traefik
        - --providers.kubernetesingress.ingressclass=traefik
        - --metrics.prometheus.entryPoint=metrics
        - --providers.file.directory=/etc/traefik/dynamic
        image: docker.io/library/traefik:v3.7.13
        livenessProbe:
          httpGet:
            path: /ping
            port: health
          initialDelaySeconds: 10
          timeoutSeconds: 5
        name: traefik
        ports:
        - containerPort: 8000
          name: web
          protocol: TCP
        - containerPort: 8443
          name: websecure
          protocol: TCP
        - containerPort: 8080
          name: health
          protocol: TCP
        - containerPort: 9100
          name: metrics
          protocol: TCP
        - containerPort: 9000
          name: tcp-22
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /ping
            port: health
          timeoutSeconds: 5
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 100m
            memory: 128Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /tmp
          name: tmp
        - mountPath: /data
          name: data
        - mountPath: /etc/traefik/dynamic
          name: dynamic
          readOnly: true
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: traefik
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/name: traefik
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      - labelSelector:
          matchLabels:
            app.kubernetes.io/name: traefik
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir: {}
        name: tmp
      - emptyDir: {}
        name: data
      - name: dynamic
        projected:
          sources:
          - configMap:
              name: traefik

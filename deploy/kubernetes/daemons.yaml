# Daemons that each keep their own seats, at usher-N.usher.usher.svc:7443. docs/kubernetes.md has the steps.
apiVersion: v1
kind: ConfigMap
metadata:
  name: usher
  namespace: usher
data:
  config.toml: |
    # A pod cannot load a firewall rule. The NetworkPolicy stands in for it.
    firewall = "off"

    [serve]
    metrics = "0.0.0.0:9464"
    max_seats = 20

    [serve.tokens.cluster]
    file = "/run/secrets/usher/token/token"
    seats = ["*"]
    rights = ["drive", "watch", "approve"]
---
# It has no address of its own: a seat is on one daemon, so a client names that.
apiVersion: v1
kind: Service
metadata:
  name: usher
  namespace: usher
  labels:
    app.kubernetes.io/name: usher
spec:
  clusterIP: None
  # A daemon whose disk is full is not ready, and must still be reached to purge a seat.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: usher
    app.kubernetes.io/component: daemon
  ports:
    - {name: api, port: 7443, targetPort: api}
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: usher
  namespace: usher
spec:
  serviceName: usher
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: usher
      app.kubernetes.io/component: daemon
  template:
    metadata:
      labels:
        app.kubernetes.io/name: usher
        app.kubernetes.io/component: daemon
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pod has a user namespace of its own, without which /proc cannot be unmasked.
      hostUsers: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        # Else each start would make every file of every seat writable by its group.
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: usher
          image: localhost/usher:tier2
          args:
            - serve
            - --listen=:7443
            - --tls-cert=/run/secrets/usher/tls/tls.crt
            - --tls-key=/run/secrets/usher/tls/tls.key
          ports:
            - {name: api, containerPort: 7443}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: api, scheme: HTTPS}
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: api, scheme: HTTPS}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: api, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            # bubblewrap makes namespaces, and mounts in them, a fresh /proc too. Each seat has a seccomp filter of its own.
            procMount: Unmasked
            seccompProfile:
              type: Unconfined
            appArmorProfile:
              type: Unconfined
          volumeMounts:
            - {name: state, mountPath: /var/lib/usher}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/usher, readOnly: true}
            - {name: tls, mountPath: /run/secrets/usher/tls, readOnly: true}
            - {name: token, mountPath: /run/secrets/usher/token, readOnly: true}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
        - name: config
          configMap: {name: usher}
        - name: tls
          secret: {secretName: usher-tls, defaultMode: 0440}
        - name: token
          secret: {secretName: usher-token, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}

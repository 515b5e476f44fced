# An evaluation in three shards. Each pod starts a daemon of its own, and writes to a volume that they share.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: usher-results
  namespace: usher
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: usher-eval
  namespace: usher
spec:
  completionMode: Indexed
  # This is the N of --shard too.
  completions: 3
  parallelism: 3
  # A shard that is started again runs only the trials that have no verdict.
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
      # A mistake in a flag or a task.
      - action: FailJob
        onExitCodes: {operator: In, values: [2]}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: usher
        app.kubernetes.io/component: eval
    spec:
      restartPolicy: Never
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
          image: localhost/usher:full
          args:
            - eval
            - /suite
            - --repeat=3
            - --shard=$(JOB_COMPLETION_INDEX)/3
            - --out=/results/shard-$(JOB_COMPLETION_INDEX)
          env:
            - {name: USHER_FIREWALL, value: "off"}
          # USHER_MODEL, and the model's key.
          envFrom:
            - secretRef: {name: usher-model}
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
            - {name: suite, mountPath: /suite, readOnly: true}
            - {name: results, mountPath: /results}
      volumes:
        - name: state
          emptyDir: {sizeLimit: 20Gi}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
        - name: suite
          configMap: {name: usher-suite}
        - name: results
          persistentVolumeClaim: {claimName: usher-results}

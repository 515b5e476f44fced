# Merges the shards of eval.yaml into /results/all, once they have ended. It runs no seat, and so keeps the
# runtime's profiles. Its log is the report, as JSON.
apiVersion: batch/v1
kind: Job
metadata:
  name: usher-merge
  namespace: usher
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: usher
        app.kubernetes.io/component: merge
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostUsers: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: usher
          image: localhost/usher:full
          args: [eval, --merge, /results, --out=/results/all, --json]
          resources:
            requests: {cpu: 100m, memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: usher-results}

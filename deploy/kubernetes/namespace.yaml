# Seats need pods without the runtime's seccomp and AppArmor profiles, which Pod Security admits only at the
# level "privileged". So Usher has a namespace of its own.
apiVersion: v1
kind: Namespace
metadata:
  name: usher
  labels:
    pod-security.kubernetes.io/enforce: privileged

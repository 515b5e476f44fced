# What Usher's pods may reach, and who may reach them. The hosts that a seat is allowed narrow this further.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: usher
  namespace: usher
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: usher
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              usher/api: allowed
      ports:
        - port: api
    - from:
        - namespaceSelector:
            matchLabels:
              usher/metrics: allowed
      ports:
        - port: metrics
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              k8s-app: kube-dns
      ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    # The public web: no private network, and no cloud's metadata service. Azure's has an address that looks public.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 168.63.129.16/32, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports:
        - port: 80
        - port: 443

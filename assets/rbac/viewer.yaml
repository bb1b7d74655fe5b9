# Every view of the rollouts in one namespace, and no write. docs/access.md shows how to bind it.
#   kubectl apply -n NAMESPACE -f viewer.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollwave-viewer
rules:
  - apiGroups: [""]
    resources: [configmaps, pods, limitranges, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch]
---
# Bind across the cluster. Each file here defines it, and alike.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollwave-nodes
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
---
# Optional; bind across the cluster. It shows the pods of every namespace, with their plain environment variables.
# Without it, placement is judged from the pods of the rollout's namespace alone, and bound volumes not at all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollwave-neighbours
rules:
  - apiGroups: [""]
    resources: [pods, namespaces, persistentvolumes]
    verbs: [list, watch]
  # Which pods a release would preempt.
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  # A node's own Events, which are filed in the namespace `default`.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]

# Everything that rollwave does, with write rights in one namespace only. docs/access.md shows how to bind it.
#   kubectl apply -n NAMESPACE -f operator.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollwave-operator
rules:
  # The rollout's record.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, create, update, delete]
  # One for each store, and those that `place` changes. A patch fences off a stalled driver's late write.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  # A rollback scales an unfinished surge to zero.
  - apiGroups: [apps]
    resources: [replicasets/scale]
    verbs: [patch]
  # A pod fetches a store's images. A retry deletes the failed pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, delete]
  # The last lines of a pod that failed.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # A preview: default requests, volumes, and daemonset/NAME.
  - apiGroups: [""]
    resources: [limitranges, persistentvolumeclaims]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [get, list, watch]
  # Each entry of the history, and each move of the zone guard. A store's page lists its own.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, create]
  # Who drives.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [list, watch, create, update, delete]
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

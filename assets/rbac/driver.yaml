# What `rollwave run` needs, and its account. docs/driver.md shows the one binding that is left to make.
#   kubectl apply -n NAMESPACE -f driver.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: rollwave-driver
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollwave-driver
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch, create, update, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [""], resources: [limitranges, persistentvolumeclaims], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, update, patch, delete]}
  - {apiGroups: [apps], resources: [replicasets, daemonsets], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [replicasets/scale], verbs: [patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch, create, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: rollwave-driver
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: rollwave-driver}
subjects: [{kind: ServiceAccount, name: rollwave-driver}]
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

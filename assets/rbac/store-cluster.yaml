# The least that rollwave needs in a store that is a whole cluster. Apply it there, and bind it with a ClusterRoleBinding.
# Whoever has it can read every Secret and run any pod in that cluster. Take out the kinds that your stack lacks, and add its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollwave-store
rules:
  # Who the cluster is, whether the stack fits it, and what a pod that cannot start lacks.
  - apiGroups: [""]
    resources: [nodes, persistentvolumes, events]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list]
  # These are never deleted.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims]
    verbs: [list, create, patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list]
  # The stack's kinds. Only handing an adopted object back takes `update`.
  - apiGroups: [""]
    resources: [configmaps, secrets, services, serviceaccounts]
    verbs: [list, create, patch, update, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, create, patch, update, delete]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, create, patch, update, delete]

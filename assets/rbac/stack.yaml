# For rollouts with --stack, beside operator.yaml or viewer.yaml. Bind them across the cluster; docs/stacks.md shows how.
#   kubectl apply -f stack.yaml
#
# Each store gets a namespace of its own, and RBAC cannot name namespaces that are yet to be made. So the operator may
# read and write these kinds, SECRETS INCLUDED, in EVERY namespace. That is as good as being the cluster's admin.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollwave-stack-operator
rules:
  # Neither is ever deleted.
  - apiGroups: [""]
    resources: [namespaces, persistentvolumeclaims]
    verbs: [list, watch, create, patch]
  # The kinds of object in your stacks. Take out those that none has, and add your own.
  - apiGroups: [""]
    resources: [configmaps, secrets, services, serviceaccounts]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch, create, patch, delete]
  # A pod fetches a store's images. A retry deletes the failed pod, and a rollback a StatefulSet's broken one.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # A rollback scales an unfinished surge to zero.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [replicasets/scale]
    verbs: [patch]
  # What a pod that cannot start lacks.
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  # Whether a store's claims can be bound.
  - apiGroups: [""]
    resources: [persistentvolumes]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]
---
# Every view of a stack, and no write. It reads no Secret, so those show as unknown.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollwave-stack-viewer
rules:
  - apiGroups: [""]
    resources: [namespaces, pods, configmaps, services, serviceaccounts, persistentvolumeclaims, persistentvolumes, events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [jobs, cronjobs]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list, watch]

# What `start --adopt` and `eject --to` need beside operator.yaml. Bind it to whoever drives such a rollout too.
#   kubectl apply -n NAMESPACE -f adopter.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollwave-adopter
rules:
  - apiGroups: [apps]
    resources: [daemonsets]
    verbs: [create, update]
  # An adopted Deployment's ReplicaSet is kept to the stores that it still has.
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [update]
  # A label that keeps a restored DaemonSet from restarting its pods.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]

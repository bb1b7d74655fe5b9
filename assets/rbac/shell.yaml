# A shell in a store's pod, from the console. Whoever has it can read the pod's Secrets and change what the store runs,
# and none of that goes into the rollout's history. docs/access.md shows how to bind it.
#   kubectl apply -n NAMESPACE -f shell.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollwave-shell
rules:
  # kubectl reads the pod first.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get]
  # A WebSocket takes get, and the older protocol create.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]

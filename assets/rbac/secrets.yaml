# For a stack on stores that are clusters, in the record's cluster, beside the operator's or the driver's role. The values of the
# stack's Secrets are kept in the rollout's namespace. Whoever has this can read every Secret there.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollwave-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [list, create, patch, delete]

# For `--prometheus service/NAMESPACE/prometheus:9090`. Apply it in Prometheus's namespace, with your Service's name.
#   kubectl apply -n monitoring -f prometheus.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollwave-prometheus
rules:
  # `create` would let long queries go by POST, but also opens whatever else the server takes by POST.
  - {apiGroups: [""], resources: [services/proxy], resourceNames: ["prometheus:9090"], verbs: [get]}

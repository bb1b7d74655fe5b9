# A driver and its standby for one namespace. Set the image, and apply ../rbac/driver.yaml first.
#   kubectl apply -n NAMESPACE -f deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rollwave-driver
spec:
  replicas: 2
  selector:
    matchLabels: {app: rollwave-driver}
  template:
    metadata:
      labels: {app: rollwave-driver}
    spec:
      serviceAccountName: rollwave-driver
      # Add a nodeSelector that keeps them off the stores, whose links fail.
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: rollwave-driver}
      containers:
        - name: rollwave
          image: registry.example.com/rollwave:0.2.0
          args: [run, --listen, ":9090"]
          ports: [{name: metrics, containerPort: 9090}]
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}

apiVersion: v1
kind: Pod
metadata: {name: pos}
spec:
  containers:
    - name: pos
      image: pos:1
      resources:
        requests: {cpu: 2}
        limits: {cpu: 1}

apiVersion: v1
kind: Pod
metadata: {name: pos}
spec:
  containers:
    - name: pos
      image: pos:1
      ports:
        - containerPort: ${store.data.port}

apiVersion: v1
kind: Pod
metadata: {name: pos}
spec:
  containers:
    - name: pos
      image: pos:1
      env: [{name: A, value: a}]
      env: [{name: B, value: b}]

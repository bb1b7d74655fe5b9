apiVersion: v1
kind: Pod
metadata: {name: till, labels: {app: till}}
spec:
  containers:
    - name: till
      image: till:1
      env: [{name: CITY, value: "${store.data.city}"}]

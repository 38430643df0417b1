apiVersion: apps.example.com/v1
kind: Workload
metadata:
  name: shop
spec:
  image: shop:2
  replicas: 3
  managedBy: rollouts.example.com/canary
  strategy: {type: External}

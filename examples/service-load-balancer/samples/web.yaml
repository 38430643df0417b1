apiVersion: net.example.com/v1
kind: LoadBalancer
metadata:
  name: web
spec: {zone: east}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: LoadBalancer
  loadBalancerClass: net.example.com/provider
  ports: [{port: 443}]

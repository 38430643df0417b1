apiVersion: crdferry.io/v1alpha1
kind: Protection
metadata:
  name: example
spec:
  crds: ["*.example.com"]

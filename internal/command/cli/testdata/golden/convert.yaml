apiVersion: example.com/v2
kind: Backup
metadata:
  annotations:
    kept.crdferry.io/v1.spec.726651b90b169aeb: '{"format":1,"group":"example.com","kind":"Backup","from":"v1","to":"v2","values":[{"in":["spec"],"path":["colour"],"value":"blue"}]}'
    kept.crdferry.io/v1.timeout.7cc64fe735f67e41: '{"format":1,"group":"example.com","kind":"Backup","from":"v1","to":"v2","values":[{"in":["spec"],"path":["timeout"],"value":"a
      while"}]}'
  name: odd
spec:
  strategy: Full
status:
  phase: Done
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: other
---
apiVersion: example.com/v2
kind: Backup
metadata:
  name: new
spec:
  encryption:
    keyName: main

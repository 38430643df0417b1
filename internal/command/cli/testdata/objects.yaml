apiVersion: example.com/v1
kind: Backup
metadata: {name: odd}
spec: {timeout: a while, mode: full, colour: blue}
status: {phase: Done, queueDepth: 3}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: other}
---
apiVersion: example.com/v2
kind: Backup
metadata: {name: new}
spec: {encryption: {keyName: main}}

apiVersion: v2
name: ferry
description: Lossless conversion, admission and deletion protection for custom resources
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"

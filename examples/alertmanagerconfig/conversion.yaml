apiVersion: crdferry.io/v1alpha1
kind: Conversion
metadata:
  name: alertmanagerconfigs.monitoring.coreos.com
spec:
  steps:
  - from: v1alpha1
    to: v1beta1
    rules:
    - from: spec.muteTimeIntervals
      to: spec.timeIntervals
    - from: spec.route.routes
      to: spec.route.routes
      recur: spec.route
    - from: spec.**.matchType
      to: spec.**.matchType
      cel:
        optional: true
        up: 'self.orValue(parent.?regex.orValue(false) ? "=~" : "=")'
        down: self
    - from: spec.receivers.**.optional
    - from: spec.receivers[*].opsgenieConfigs[*].updateAlerts

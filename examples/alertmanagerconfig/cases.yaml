cases:
- name: regex decides the match type, at any depth
  object:
    apiVersion: monitoring.coreos.com/v1alpha1
    kind: AlertmanagerConfig
    spec:
      route:
        matchers: [{name: a}]
        routes: [{routes: [{matchers: [{name: b, regex: true}, {name: c, regex: true, matchType: "!="}]}]}]
  expect:
    converted:
      apiVersion: monitoring.coreos.com/v1beta1
      kind: AlertmanagerConfig
      spec:
        route:
          matchers: [{name: a, matchType: "="}]
          routes: [{routes: [{matchers: [{name: b, matchType: "=~"}, {name: c, matchType: "!="}]}]}]

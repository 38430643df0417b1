# Objects as they are stored, and what they must open as.
cases:
- name: values that the rules carry alone
  object: {"apiVersion": "frozen.example.com/v2", "kind": "Relic", "metadata": {"name": "r"}, "spec": {"waitSeconds": 90, "level": "Low", "account": "a"}}
  expect:
    converted: {"apiVersion": "frozen.example.com/v1", "kind": "Relic", "metadata": {"name": "r"}, "spec": {"wait": "1m30s", "level": "low", "account": "a"}}
- name: a rounded duration, a value in no pair, and a fallback that wins
  object: {"apiVersion": "frozen.example.com/v2", "kind": "Relic", "metadata": {"name": "r", "annotations": {"kept.crdferry.io/v1.level.ba1a647c173b5797": "{\"format\":1,\"group\":\"frozen.example.com\",\"kind\":\"Relic\",\"from\":\"v1\",\"to\":\"v2\",\"values\":[{\"in\":[\"spec\"],\"path\":[\"level\"],\"guard\":\"f369f5b89140620a\",\"value\":\"odd\"}]}", "kept.crdferry.io/v1.user.7c6fea36b894a3e9": "{\"format\":1,\"group\":\"frozen.example.com\",\"kind\":\"Relic\",\"from\":\"v1\",\"to\":\"v2\",\"values\":[{\"in\":[\"spec\"],\"path\":[\"user\"],\"guard\":\"523c8e1ac7723191\",\"value\":\"u\"}]}", "kept.crdferry.io/v1.wait.6fcb9b1d545ba0c0": "{\"format\":1,\"group\":\"frozen.example.com\",\"kind\":\"Relic\",\"from\":\"v1\",\"to\":\"v2\",\"values\":[{\"in\":[\"spec\"],\"path\":[\"wait\"],\"guard\":\"b7b41276360564d4\",\"value\":\"1500ms\"}]}"}}, "spec": {"account": "u", "waitSeconds": 1, "level": "Other"}}
  expect:
    converted: {"apiVersion": "frozen.example.com/v1", "kind": "Relic", "metadata": {"name": "r"}, "spec": {"wait": "1500ms", "level": "odd", "user": "u"}}
- name: a fallback that loses, and text of which a part shows
  object: {"apiVersion": "frozen.example.com/v2", "kind": "Relic", "metadata": {"name": "r", "annotations": {"kept.crdferry.io/v1.account.143c80cec88de987": "{\"format\":1,\"group\":\"frozen.example.com\",\"kind\":\"Relic\",\"from\":\"v1\",\"to\":\"v2\",\"values\":[{\"in\":[\"spec\"],\"path\":[\"account\"],\"guard\":\"5271bc5453102389\",\"value\":\"a\"}]}", "kept.crdferry.io/v1.config.39cb8120cccb4c35": "{\"format\":1,\"group\":\"frozen.example.com\",\"kind\":\"Relic\",\"from\":\"v1\",\"to\":\"v2\",\"values\":[{\"in\":[\"spec\"],\"path\":[\"config\"],\"guard\":\"ccabd2034aa68b2c\",\"value\":\"{mode: 010, extra: 1}\"}]}", "kept.crdferry.io/v1.user.7c6fea36b894a3e9": "{\"format\":1,\"group\":\"frozen.example.com\",\"kind\":\"Relic\",\"from\":\"v1\",\"to\":\"v2\",\"values\":[{\"in\":[\"spec\"],\"path\":[\"user\"],\"guard\":\"5271bc5453102389\",\"value\":\"u\"}]}"}}, "spec": {"account": "a", "config": {"mode": 8}}}
  expect:
    converted: {"apiVersion": "frozen.example.com/v1", "kind": "Relic", "metadata": {"name": "r"}, "spec": {"user": "u", "account": "a", "config": "{mode: 010, extra: 1}"}}

# a parent that stood for absence revives when no subtree is checked whole
law: lossless
versions:
  v1: {properties: {spec: {properties: {a: {properties: {d: {properties: {a: {default: "*", type: string}}, type: object}}, type: object}, b: {properties: {b: {properties: {b: {type: string}}, type: object}}, type: object}}, type: object}, status: {properties: {f: {type: object, x-kubernetes-preserve-unknown-fields: true}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {a: {properties: {d: {properties: {a: {type: string}}, type: object}}, type: object}, b: {properties: {b: {type: object}}, type: object}, f: {properties: {name: {properties: {a: {properties: {f: {items: {type: object, x-kubernetes-preserve-unknown-fields: true}, type: array}}, type: object}, f: {type: string}}, type: object}}, type: object}}, type: object}, status: {properties: {name: {properties: {d: {type: string}}, type: object}}, type: object}}, type: object}
  v3: {properties: {spec: {properties: {a: {properties: {d: {type: object}}, type: object}, b: {properties: {b: {type: object}, f: {properties: {d: {properties: {name: {type: string}}, type: object}}, type: object}}, type: object}, f: {properties: {d: {type: string}, name: {properties: {a: {properties: {f: {items: {type: object, x-kubernetes-preserve-unknown-fields: true}, type: array}}, type: object}}, type: object}, namea: {type: string}}, type: object}}, type: object}, status: {properties: {name: {properties: {d: {type: string}}, type: object}}, type: object}}, type: object}
stored: v2
steps:
- {from: v2, rules: [{from: status.name.d, func: upper, to: spec.b.b.b}, {from: spec.f.name, to: status.f}], to: v1}
- {from: v2, rules: [{from: spec.a.d.a, split: {absent: "*", fields: [namea, d], separator: " "}, to: spec.f}, {from: spec.f.name.f, to: spec.b.f.d, wrap: name}], to: v3}
object: {apiVersion: laws.example.com/v3, kind: Puzzle, spec: {a: {d: {}}}}
route: [v1]
---
# an apply that moves to another version loses its value
law: apply-safe
versions:
  v1: {properties: {spec: {properties: {a: {items: {properties: {b: {properties: {f: {additionalProperties: {type: object, x-kubernetes-preserve-unknown-fields: true}, type: object}}, type: object}, name: {type: string}}, required: [name], type: object}, type: array, x-kubernetes-list-map-keys: [name], x-kubernetes-list-type: map}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {a: {items: {properties: {b: {properties: {f: {additionalProperties: {type: object, x-kubernetes-preserve-unknown-fields: true}, type: object}}, type: object}, name: {type: string}}, type: object}, type: array}}, type: object}}, type: object}
stored: v2
steps:
- {from: v2, rules: [{from: "spec.a[*].b.f", recur: "spec.a[*].b", to: "spec.a[*].b.f"}], to: v1}
history:
- {manager: m1, object: {apiVersion: laws.example.com/v1, kind: Puzzle, spec: {a: [{b: {f: {k1: {f: false}}}, name: k1}]}}}
- {manager: m1, object: {apiVersion: laws.example.com/v2, kind: Puzzle, spec: {a: [{b: {f: {k1: {}}}, name: k1}]}}}
- {manager: m2, object: {apiVersion: laws.example.com/v1, kind: Puzzle}}
---
# an edit reads as the deletion of a parent that a later step empties
law: live data wins
versions:
  v1: {properties: {status: {properties: {f: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {e: {properties: {b: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}, type: object}}, type: object}, status: {properties: {f: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}, type: object}}, type: object}
  v3: {properties: {spec: {properties: {b: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}, name: {items: {properties: {name: {type: string}}, type: object}, type: array}}, type: object}, status: {properties: {f: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}}, type: object}}, type: object}
stored: v3
steps:
- {from: v2, rules: [{alias: true, from: spec.e.b, to: status.f}], to: v1}
- {from: v3, rules: [{from: spec, to: spec.e}, {from: spec.name}], to: v2}
object: {apiVersion: laws.example.com/v3, kind: Puzzle, spec: {b: {apiVersion: v1, kind: ConfigMap}, name: [{name: t283}]}}
route: [v1]
edit: {op: remove, path: [status, f]}
---
# a default that is filled in on the way changes what a codec gives back
law: lossless
versions:
  v1: {properties: {spec: {properties: {e: {type: string}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {e: {items: {properties: {e: {default: true, type: boolean}, name: {type: string}}, type: object}, type: array}}, type: object}}, type: object}
stored: v2
steps:
- {from: v1, rules: [{from: spec.e, text: yaml, to: spec.e}], to: v2}
object: {apiVersion: laws.example.com/v1, kind: Puzzle, spec: {e: "- name: t29\n- e: false\n"}}
route: [v2]
---
# a default in a schemaless part reads as an edit
law: lossless
versions:
  v1: {properties: {spec: {properties: {a: {items: {properties: {f: {properties: {c: {type: string}}, type: object}}, type: object}, type: array}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {a: {items: {properties: {b: {properties: {e: {properties: {c: {default: {f: {name: 60}}, properties: {f: {properties: {c: {items: {type: object}, type: array}}, type: object, x-kubernetes-preserve-unknown-fields: true}}, type: object}}, type: object}}, type: object}}, type: object}, type: array}}, type: object}}, type: object}
stored: v2
steps:
- {from: v2, rules: [{from: "spec.a[*].b.e", to: "spec.a[*].f"}, {from: "spec.a[*].b.e.c", text: yaml, to: "spec.a[*].f.c"}], to: v1}
object: {apiVersion: laws.example.com/v1, kind: Puzzle, spec: {a: [{f: {c: t33}}]}}
route: [v2]
---
# a rule fails on an object that apply has pruned
law: apply-safe
versions:
  v1: {properties: {spec: {properties: {f: {additionalProperties: {additionalProperties: {properties: {a: {x-kubernetes-preserve-unknown-fields: true}, d: {type: object, x-kubernetes-preserve-unknown-fields: true}}, type: object}, type: object}, type: object}}, type: object}}, type: object}
---
# the null that apply leaves is a change to another manager
law: apply-safe
versions:
  v1: {properties: {spec: {properties: {f: {additionalProperties: {additionalProperties: {type: string}, type: object}, type: object}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {f: {additionalProperties: {additionalProperties: {type: integer}, type: object}, type: object}}, type: object}}, type: object}
stored: v1
steps:
- {from: v1, rules: [{duration: seconds, from: "spec.f[*][*]", to: "spec.f[*][*]"}], to: v2}
history:
- {manager: m1, object: {apiVersion: laws.example.com/v1, kind: Puzzle, spec: {f: {k3: {"7": 1500ms}}}}}
- {manager: m2, object: {apiVersion: laws.example.com/v2, kind: Puzzle, spec: {f: {k3: {}}}}}
- {manager: m1, object: {apiVersion: laws.example.com/v1, kind: Puzzle}}
---
# an apply prunes a value that another manager owns
law: apply-safe
versions:
  v2: {properties: {spec: {properties: {a: {properties: {e: {type: boolean}}, type: object}, b: {properties: {ea: {default: d2, type: string}}, type: object}}, type: object}}, type: object}
  v3: {properties: {spec: {properties: {b: {properties: {e: {type: boolean}}, type: object}, e: {properties: {e: {properties: {cb: {properties: {name: {type: integer}}, type: object}}, type: object}}, type: object}}, type: object}}, type: object}
stored: v2
steps:
- {from: v2, rules: [{from: spec.a.e, to: spec.b.e}, {from: spec.b.ea, func: length, to: spec.e.e.cb.name}], to: v3}
history:
- {manager: m2, object: {apiVersion: laws.example.com/v3, kind: Puzzle, spec: {e: {e: {cb: {name: 13}}}}}}
- {manager: m1, object: {apiVersion: laws.example.com/v2, kind: Puzzle, spec: {b: {}}}}
- {manager: m1, object: {apiVersion: laws.example.com/v3, kind: Puzzle}}
---
# the order of two rules decides where unknown fields go
law: pure
versions:
  v1: {properties: {spec: {properties: {b: {additionalProperties: {properties: {c: {properties: {name: {type: boolean}}, type: object}}, type: object, x-kubernetes-preserve-unknown-fields: true}, type: object}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {b: {additionalProperties: {properties: {c: {properties: {c: {properties: {e: {type: boolean}}, type: object}, d: {properties: {c: {type: object}}, type: object, x-kubernetes-preserve-unknown-fields: true}}, type: object, x-kubernetes-preserve-unknown-fields: true}}, type: object}, type: object}}, type: object}}, type: object}
stored: v1
steps:
- {from: v2, rules: [{from: "spec.b[*].c.d", to: "spec.b[*]"}, {cel: {down: "!self.orValue(false)", optional: true, up: "self.optMap(b, !b)"}, from: "spec.b[*].c.c.e", to: "spec.b[*].c.name"}, {from: "spec.b[*].c", to: "spec.b[*]"}], to: v1}
object: {apiVersion: laws.example.com/v2, kind: Puzzle, spec: {b: {k3: {c: {u: {}}}}}}
route: [v1]
---
# a move loses the item of an atomic map that the last version can't express
law: apply-safe
versions:
  v1: {properties: {spec: {properties: {name: {additionalProperties: {enum: [p, q, r], type: string}, type: object}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {b: {properties: {f: {additionalProperties: {enum: [X, "Y", r], type: string}, type: object, x-kubernetes-map-type: atomic}}, type: object}}, type: object}}, type: object}
stored: v2
steps:
- {from: v2, rules: [{from: "spec.b.f[*]", otherwise: {from: "Y"}, to: "spec.name[*]", values: [{from: X, to: p}, {from: X, to: q}]}], to: v1}
history:
- {manager: m1, object: {apiVersion: laws.example.com/v1, kind: Puzzle, spec: {name: {k3: r}}}}
- {manager: m1, object: {apiVersion: laws.example.com/v2, kind: Puzzle, spec: {b: {f: {k3: "Y"}}}}}
---
# a default hides that an apply has lost a part
law: apply-safe
versions:
  v2: {properties: {spec: {properties: {a: {type: object}, f: {type: string}}, type: object}}, type: object}
  v3: {properties: {spec: {properties: {a: {properties: {c: {type: string}, ca: {default: d1, type: string}}, type: object}}, type: object}}, type: object}
stored: v2
steps:
- {from: v3, rules: [{from: spec.a, split: {fields: [c, ca], separator: " "}, to: spec.f}], to: v2}
history:
- {manager: m1, object: {apiVersion: laws.example.com/v2, kind: Puzzle, spec: {a: {}}}}
- {manager: m2, object: {apiVersion: laws.example.com/v3, kind: Puzzle, spec: {a: {c: t5, ca: t6}}}}
- {manager: m2, object: {apiVersion: laws.example.com/v3, kind: Puzzle, spec: {a: {ca: t8}}}}
---
# a parent that holds only an empty value is kept on the way back
law: lossless
versions:
  v1: {properties: {spec: {properties: {twin: {properties: {a: {properties: {name: {type: boolean}}, type: object}}, type: object}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {e: {properties: {e: {type: boolean}}, type: object}, twin: {properties: {a: {type: object}}, type: object}}, type: object}}, type: object}
stored: v1
steps:
- {from: v1, rules: [{from: spec.twin.a.name, omitEmpty: from, to: spec.e.e}], to: v2}
object: {apiVersion: laws.example.com/v2, kind: Puzzle, spec: {e: {e: false}}}
route: [v1]
---
# a move makes the wrapper that stood for absence, and a default fills it
law: live data wins
versions:
  v1: {properties: {spec: {properties: {name: {type: string}, twin: {type: boolean}}, type: object}}, type: object}
  v2: {properties: {spec: {properties: {name: {properties: {name: {type: string}}, type: object}, twin: {type: boolean}}, type: object}}, type: object}
  v3: {properties: {spec: {properties: {name: {properties: {f: {properties: {f: {type: boolean}}, type: object}, name: {default: d2, type: string}}, type: object}}, type: object}}, type: object}
  v4: {properties: {spec: {properties: {b: {properties: {c: {properties: {name: {type: boolean}}, type: object}}, type: object}, name: {type: string}}, type: object}}, type: object}
stored: v1
steps:
- {from: v1, rules: [{absent: {from: none}, from: spec.name, to: spec.name, wrap: name}], to: v2}
- {from: v2, rules: [{from: spec.twin, to: spec.name.f.f}], to: v3}
- {from: v1, rules: [{from: spec.twin, to: spec.b.c.name}], to: v4}
object: {apiVersion: laws.example.com/v3, kind: Puzzle, spec: {}}
route: [v4]
edit: {op: set, path: [spec, b], value: {c: {name: false}}}

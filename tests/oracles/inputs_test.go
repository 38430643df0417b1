package oracles

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/internal/schema/structural"
	"github.com/crdferry/ferry/schemas"
)

type object = map[string]any

const namespace = "own"

// input is an object as the API server sends it to a webhook.
type input struct {
	origin string
	object object
	json   []byte
}

func encode(value any) []byte { return must(json.Marshal(value)) }

// pruned does to a webhook's output what the API server does.
func pruned(text []byte, version *schemas.Version) object {
	o := must(rawjson.DecodeResource(text))
	version.Prune(o)
	return o
}

// admit does to a written object what the API server does.
func (c *comparison) admit(origin string, text []byte) (in input, valid bool) {
	o := must(rawjson.DecodeResource(text))
	if _, err := structural.Decode(o, c.from.Root.Structural); err != nil {
		return input{}, false
	}
	c.from.Default(o)
	named := unstructured.Unstructured{Object: o}
	if named.GetName() == "" {
		named.SetName(named.GetGenerateName() + "x")
	}
	if named.GetNamespace() == "" {
		named.SetNamespace(namespace)
	}
	return input{origin, o, encode(o)}, len(c.from.Violations(context.Background(), o, nil)) == 0
}

// tally counts the generated objects that weren't compared.
type tally struct{ invalid, refused int }

// compareGenerated goes on until enough objects have really been compared.
func (c *comparison) compareGenerated(t *testing.T, m *maker) {
	const perReview = 12
	var dropped tally
	compared, goal := 0, objectCount()
	for sent := 0; compared < goal && dropped.refused <= goal; {
		var inputs []input
		for len(inputs) < min(perReview, goal-compared) {
			if in, valid := c.draw(m, sent%3 == 2, &dropped); valid {
				inputs, sent = append(inputs, in), sent+1
			}
			if dropped.invalid+dropped.refused > 20*goal {
				t.Fatalf("%s: hardly any generated object is fit to compare: %+v", c, dropped)
			}
		}
		answered := len(c.compare(inputs))
		compared, dropped.refused = compared+answered, dropped.refused+len(inputs)-answered
	}
	t.Logf("%s: %d generated objects compared. Upstream refused %d more, and the schema %d.",
		c, compared, dropped.refused, dropped.invalid)
	if 5*dropped.refused > compared+dropped.refused {
		t.Errorf("%s: upstream refuses more than a fifth of the objects", c)
	}
}

func (c *comparison) draw(m *maker, typed bool, dropped *tally) (in input, valid bool) {
	text := encode(m.object())
	in, valid = c.admit(fmt.Sprint("generated object ", m.made), text)
	if valid && typed {
		answer := must(c.oracle.Typed(in.json))
		if answer.JSON == nil {
			c.noteRefusal(in, answer.Refusal)
			dropped.refused++
			return input{}, false
		}
		in, valid = c.admit(in.origin+", from a Go client", answer.JSON)
	}
	if !valid {
		dropped.invalid++
	}
	return in, valid
}

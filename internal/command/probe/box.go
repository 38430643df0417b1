// Package probe measures a conversion webhook from outside: which values it takes for each field, where they land, what
// it loses, and where Ferry's rules would give something else.
package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

type object = map[string]any

// Trial is an object, and what the webhook has made of it. Out is nil if it refused the object, or wasn't asked.
type Trial struct {
	In, Out object
	Refusal string
	// Field, which may be nil, is the one that In was made for, and Value is what it has there.
	Field *Field
	Value any
	// Filled says that the fields beside it have values too.
	Filled bool

	text []byte
	// shown is Out by its fields, and back is the trial of Out.
	shown map[*Field]any
	back  *Trial
}

// Box is a webhook with a budget of calls.
type Box struct {
	// Progress may be nil.
	Progress func(answered, asked int)
	Usage

	ctx             context.Context
	review          Reviewer
	mostCalls       int
	asked, timeouts int
	batch           int
}

// Usage is what a Box has been through.
type Usage struct {
	Calls     int `json:"calls"`
	Converted int `json:"converted"`
	Refused   int `json:"refused"`
	// Reason is that of the first refusal.
	Reason string `json:"reason,omitempty"`
	// Stopped says why the webhook is no longer called.
	Stopped error `json:"-"`
}

// DefaultCalls is enough for the largest CRDs.
const DefaultCalls = 5000

const (
	largestBatch      = 256
	largestBatchBytes = 512 << 10
	// mostTimeouts lets a few slow objects be found, and spares a webhook that is in trouble.
	mostTimeouts = 24
)

// NewBox returns one that makes at most some calls, one at a time.
func NewBox(ctx context.Context, review Reviewer, mostCalls int) *Box {
	return &Box{ctx: ctx, review: review, mostCalls: mostCalls, batch: largestBatch}
}

// ask sends many objects in each review. One object can fail a review, so a failure halves the batches.
func (b *Box) ask(trials []*Trial, crd *schemas.CRD, to *schemas.Version) {
	b.asked += len(trials)
	for len(trials) > 0 && b.Stopped == nil {
		var texts [][]byte
		for size := 0; len(texts) < min(b.batch, len(trials)) && size < largestBatchBytes; {
			t := trials[len(texts)]
			if t.text == nil {
				t.text, _ = json.Marshal(t.In) // decoded JSON always encodes
			}
			texts, size = append(texts, t.text), size+len(t.text)
		}
		outputs, refusal := b.call(texts, crd.Group+"/"+to.Name)
		for i := 0; i < len(outputs); i++ {
			if nameOf(outputs[i]) != nameOf(trials[i].In) {
				outputs, refusal = nil, "it changes an object's name, which the API server would refuse"
			}
		}
		switch {
		case b.Stopped != nil:
		case outputs != nil:
			for i, out := range outputs {
				to.Prune(out)
				trials[i].Out = out
			}
			trials, b.Converted = trials[len(texts):], b.Converted+len(texts)
			b.batch = min(largestBatch, b.batch+(b.batch+1)/2)
		case len(texts) > 1:
			b.batch = (len(texts) + 3) / 4
		default:
			trials[0].Refusal, trials = refusal, trials[1:]
			b.Refused, b.Reason = b.Refused+1, cmp.Or(b.Reason, refusal)
		}
		if b.Progress != nil {
			b.Progress(b.Converted+b.Refused, b.asked)
		}
	}
}

func nameOf(o object) string { return (&unstructured.Unstructured{Object: o}).GetName() }

// printable keeps a webhook's text on one line, and away from the terminal's controls.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }), " ")
}

func (b *Box) call(texts [][]byte, apiVersion string) (outputs []object, reason string) {
	if b.Calls >= b.mostCalls {
		b.Stopped = fmt.Errorf("the %d calls are used up", b.mostCalls)
		return nil, ""
	}
	b.Calls++
	replies, err := b.review(b.ctx, texts, apiVersion)
	refusal, refused := errors.AsType[Refusal](err)
	if refusal.TimedOut {
		b.timeouts++
	}
	switch {
	case b.timeouts >= mostTimeouts:
		b.Stopped = fmt.Errorf("%d calls have timed out", b.timeouts)
	case refused:
		return nil, cmp.Or(printable(refusal.Reason), "it gives no reason")
	case err != nil:
		b.Stopped = err
	}
	for _, reply := range replies {
		out, err := rawjson.DecodeResource(reply)
		if err != nil || out["apiVersion"] != apiVersion {
			return nil, "it answers with something that is no object of " + apiVersion
		}
		outputs = append(outputs, out)
	}
	return outputs, ""
}

package conformance

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/crdferry/ferry/internal/schema/generate"
	"github.com/crdferry/ferry/schemas"
)

// trial is one object on its way to another version, or for admission to its own.
type trial struct {
	*session
	in       object
	from, to *schemas.Version
	seed     uint64
}

// probe tests one object. It returns a skip where another check's failure, or the object, keeps it from telling.
type probe func(t trial) error

func (s *session) served() []*schemas.Version {
	return slices.DeleteFunc(slices.Clone(s.crd.Versions), func(v *schemas.Version) bool {
		return !v.Served && !v.Storage
	})
}

// objects yields the samples of a version, and then generated objects, which have each field that the other version
// lacks in turn.
func (s *session) objects(from, to *schemas.Version, partial bool) iter.Seq[trial] {
	differing := slices.DeleteFunc(schemas.Differences(from, to), func(p schemas.Path) bool {
		return len(p) == 0 || from.Root.Find(p) == nil
	})
	return func(yield func(trial) bool) {
		for _, sample := range s.samples {
			isOfVersion := sample["apiVersion"] == s.crd.Group+"/"+from.Name && sample["kind"] == s.crd.Kind
			if isOfVersion && !yield(trial{s, s.stored(sample, from, false), from, to, s.Seed}) {
				return
			}
		}
		g := generate.New(0)
		for i := range s.Count {
			g.Reseed(s.Seed + uint64(i))
			var focus []schemas.Path
			g.Partial = partial
			if len(differing) > 0 && i%4 > 0 {
				focus = differing[(i-i/4)%len(differing):][:1]
			}
			in := s.stored(g.Object(s.crd, from, focus...), from, partial)
			if !yield(trial{s, in, from, to, s.Seed + uint64(i)}) {
				return
			}
		}
	}
}

// stored gives an object what the API server would.
func (s *session) stored(in object, version *schemas.Version, partial bool) object {
	in = maps.Clone(in)
	if !partial {
		in = version.WithDefaults(in)
	}
	metadata := object{
		"name": "conformance", "uid": "3c6e9c52-7d0b-4f1e-9a55-0b8f4e2d71a0", "resourceVersion": "7",
		"generation": int64(1), "creationTimestamp": "2026-01-02T03:04:05Z",
	}
	if s.crd.Namespaced {
		metadata["namespace"] = "default"
	}
	given, _ := in["metadata"].(object)
	maps.Copy(metadata, given)
	in["metadata"] = metadata
	return in
}

// withMetadata returns an object with other fields there, where nil removes one.
func withMetadata(in, fields object) object {
	metadata, _ := in["metadata"].(object)
	in, metadata = maps.Clone(in), maps.Collect(maps.All(metadata))
	maps.Copy(metadata, fields)
	maps.DeleteFunc(metadata, func(_ string, value any) bool { return value == nil })
	in["metadata"] = metadata
	return in
}

func fails(err error) bool { return err != nil && !errors.As(err, new(skip)) }

// try runs a probe on the objects of some pairs of versions, and shrinks the first that fails.
func (s *session) try(result *Result, pairs [][2]*schemas.Version, partial bool, p probe) (failure error) {
	unable := error(skip("the CRD has only one version"))
	for _, pair := range pairs {
		for t := range s.objects(pair[0], pair[1], partial) {
			s.sent, s.faulty = nil, nil
			err := p(t)
			if err == nil || unable != nil && !fails(err) {
				unable = err
			}
			if !fails(err) {
				continue
			}
			faulty := s.faulty // shrinking adds to them
			if failure == nil {
				failure = t.shrink(result, partial, p, err)
			}
			if faulty == nil || s.ctx.Err() != nil {
				return failure
			}
			result.Fields = slices.Compact(slices.Sorted(slices.Values(append(result.Fields, faulty...))))
		}
	}
	if failure != nil {
		return failure
	}
	return unable
}

// shrinkTime keeps a slow webhook from holding up the rest.
const shrinkTime = 20 * time.Second

func (t trial) shrink(result *Result, partial bool, p probe, failure error) error {
	result.Requests = t.sent
	metadata, deadline := t.in["metadata"], time.Now().Add(shrinkTime)
	rest := maps.Clone(t.in)
	delete(rest, "metadata")
	generate.Shrink(rest, func(smaller object) bool {
		if t.ctx.Err() != nil || time.Now().After(deadline) || !partial && !complete(t.from.Root, smaller) {
			return false
		}
		t.in, t.sent = maps.Clone(smaller), nil
		t.in["metadata"] = metadata
		err := p(t)
		if fails(err) {
			failure, result.Requests = err, t.sent
		}
		return fails(err)
	})
	if t.from == t.to {
		return failure
	}
	return fmt.Errorf("from %s to %s: %w", t.from.Name, t.to.Name, failure)
}

// complete reports whether a value has all its required fields.
func complete(node *schemas.Node, value any) bool {
	switch v := value.(type) {
	case object:
		for name := range node.Fields {
			if _, has := v[name]; !has && name != "metadata" && node.Requires(name) {
				return false
			}
		}
		for name, member := range v {
			if child := node.Find(schemas.Path{{Name: name}}); child != nil && !complete(child, member) {
				return false
			}
		}
	case []any:
		return node.Items == nil || !slices.ContainsFunc(v, func(item any) bool { return !complete(node.Items, item) })
	}
	return true
}

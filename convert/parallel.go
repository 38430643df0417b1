package convert

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/crdferry/ferry/convert/internal/engine"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

// shareSize is how many bytes of objects a core takes at a time: far more than handing them over costs, and little
// to hold.
const shareSize = 256 << 10

// share is some objects of a large review, in a row.
type share struct {
	objects  []*rawjson.Value
	answer   []byte
	subject  Subject
	err      error
	panicked any
}

// convertInParallel appends the objects of a large review, converted on all cores, in their order.
func (rv *Reviewer) convertInParallel(
	ctx context.Context, answer []byte, objects *rawjson.Value, desired string, subject *Subject,
) ([]byte, error) {
	shares, rest := make([]share, runtime.GOMAXPROCS(0)), objects.Members()
	for len(rest) > 0 {
		var group sync.WaitGroup
		for i := range shares {
			s := &shares[i]
			s.objects, s.answer = s.objects[:0], s.answer[:0]
			for size := 0; size < shareSize && len(rest) > 0; rest = rest[1:] {
				s.objects, size = append(s.objects, rest[0].Value), size+len(rest[0].Value.Literal())
			}
			group.Go(func() { rv.convertShare(s, desired) })
		}
		group.Wait()
		for _, s := range shares {
			if s.panicked != nil {
				panic(s.panicked) // where the server recovers from it
			}
			if err := cmp.Or(s.err, ctx.Err()); err != nil {
				return answer, err
			}
			answer, *subject = append(answer, s.answer...), cmp.Or(s.subject, *subject)
		}
	}
	return answer, nil
}

func (rv *Reviewer) convertShare(s *share, desired string) {
	defer func() { s.panicked = recover() }()
	r := engine.Start()
	defer r.End()
	for _, object := range s.objects {
		r.Arena.Reset()
		s.answer, s.err = rv.appendConverted(r, s.answer, r.Arena.Adopt(object), desired, &s.subject)
		if s.err != nil {
			return
		}
	}
}

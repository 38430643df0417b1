package front

import (
	"context"
	"errors"
	"net/http"
	"runtime"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config/plans"
	"github.com/crdferry/ferry/internal/json/rawjson"
)

const (
	// DefaultMaxConversionBytes is the default limit on the size of a ConversionReview.
	DefaultMaxConversionBytes = 256 << 20
	// conversionCost is for the body, its index and the reply.
	conversionCost = 4
	// instantReview is a size that is converted long before any deadline, which is then not worth setting.
	instantReview = 512 << 10
)

// Conversion is the route of ConversionReviews.
type Conversion struct {
	MaxBytes int64
	// Reviewer returns the one that answers a request.
	Reviewer func(r *http.Request) (*convert.Reviewer, error)
	// CatchUp, unless it is nil, is called after a review has failed. It returns the reviewer for a second try, or nil.
	CatchUp func(ctx context.Context, path string, failed *convert.Reviewer) *convert.Reviewer
}

// Reviewer returns one whose conversions are counted.
func (f *Front) Reviewer(converters ...*convert.Converter) *convert.Reviewer {
	return convert.NewReviewer(converters, f.metrics.observer(converters))
}

// Converting answers the POSTs of ConversionReviews.
func (f *Front) Converting(c Conversion) http.Handler {
	return f.Handler(Route{
		Path:      plans.PlainPath,
		Limit:     c.MaxBytes,
		LimitFlag: "--max-conversion-bytes",
		Cost:      conversionCost,
		Answer:    func(x *Exchange, r *http.Request) error { return f.convert(c, x, r) },
	})
}

func (f *Front) convert(c Conversion, x *Exchange, r *http.Request) error {
	large := 0
	admit := func(object string) error {
		large++
		values := rawjson.CountValues(object) * min(large, runtime.GOMAXPROCS(0))
		return f.Memory.ClaimValues(x, conversionCost, values, len(object) <= Storable)
	}
	ctx, cancel := r.Context(), func() {}
	if len(x.Body) > instantReview {
		ctx, cancel = WithDeadline(r)
	}
	defer cancel()
	reviewer, err := c.Reviewer(r)
	if err != nil {
		return err
	}
	reply, subject, err := reviewer.Review(ctx, x.Reply, x.Body, admit)
	if _, refused := errors.AsType[Refusal](err); refused || errors.Is(err, convert.ErrMalformed) {
		return err
	}
	if err != nil && c.CatchUp != nil && ctx.Err() == nil {
		ctx, cancel := WithDeadline(r)
		defer cancel()
		if next := c.CatchUp(ctx, r.URL.Path, reviewer); next != nil {
			reply, subject, err = next.Review(ctx, x.Reply, x.Body, nil)
		}
	}
	x.Reply, x.Outcome = reply, Outcome{subject.CRD, subject.Version, "converted"}
	if err != nil {
		f.log.Error("a conversion failed", "error", err.Error())
		x.Outcome.Name = "failed"
	}
	return nil
}

package kept

import (
	"compress/flate"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/crdferry/ferry/internal/json/rawjson"
)

const (
	// MaxExpandedBytes bounds the weight of what an object's compressed entries expand
	// to. An object is at most 3 MiB, and each of its entries repeats a path.
	MaxExpandedBytes = 16 << 20
	// chunkBytes is what may be expanded without a claim.
	chunkBytes = 64 << 10
	// sharedBytes is for the expansions that run side by side.
	sharedBytes = MaxExpandedBytes / 2
)

// weight counts each value of some JSON as well as its bytes, as a value takes far more memory than its text.
func weight(text string) int { return len(text) + 32*rawjson.CountValues(text) }

// inflate returns nothing for damaged text, and for text that expands past the budget.
func (r *Reader) inflate(packed string) string {
	reader := flate.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	var text strings.Builder
	_, err := io.CopyN(&text, reader, chunkBytes)
	for err == nil && text.Len() <= r.Budget {
		r.claim.add(chunkBytes)
		_, err = io.CopyN(&text, reader, chunkBytes)
	}
	heft := weight(text.String())
	r.Budget -= heft
	if !errors.Is(err, io.EOF) || r.Budget < 0 {
		return ""
	}
	if text.Len() >= chunkBytes {
		r.claim.add(heft - text.Len())
	}
	return text.String()
}

// No request has claimed the memory of an expansion. So expansions share some, and one at a time may go beyond it.
// Nobody waits for the shared part, so none can block another for good.
var (
	shared atomic.Int64
	beyond sync.Mutex
)

type claim struct {
	shared   int64
	isBeyond bool
}

func (c *claim) add(bytes int) {
	if c.isBeyond {
		return
	}
	c.shared += int64(bytes)
	if shared.Add(int64(bytes)) > sharedBytes {
		beyond.Lock()
		c.isBeyond = true
	}
}

func (c *claim) release() {
	if c.isBeyond {
		beyond.Unlock()
	}
	if c.shared > 0 {
		shared.Add(-c.shared)
		*c = claim{}
	}
}

package convert_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config"
)

var everyCodec = sync.OnceValue(func() *config.Snapshot {
	snapshot := must(config.Load([]string{"testdata/crd.yaml", "testdata/conversion.yaml", "testdata/more.yaml"}, nil)).
		Compile()
	if len(snapshot.Errors) > 0 {
		panic(snapshot.Errors)
	}
	return snapshot
})

func review(apiVersion string, objects ...string) []byte {
	return fmt.Appendf(nil,
		`{"kind":"ConversionReview","apiVersion":"apiextensions.k8s.io/v1",`+
			`"request":{"uid":"u","desiredAPIVersion":%q,"objects":[%s]}}`, apiVersion, strings.Join(objects, ","))
}

func TestALargeReviewGivesWhatEachObjectDoesAlone(t *testing.T) {
	var objects, want []string
	for i := range 20_000 {
		in := must(json.Marshal(job("v1", fmt.Sprintf("{timeout: 1m%ds, tags: [a]}", i))))
		out, _, err := jobs().converter.Convert(in, "v3")
		objects, want = append(objects, string(in)), append(want, string(must(out, err)))
	}
	reviewer := convert.NewReviewer(everyCodec().Converters(), nil)
	answer, _, err := reviewer.Review(t.Context(), nil, review("test.example.com/v3", objects...), nil)
	equal(t, "whether the objects come in their order", true,
		strings.HasSuffix(string(must(answer, err)), "["+strings.Join(want, ",")+"]}}"))
	objects[15_000] = `{"kind":"Unknown"}`
	answer, _, err = reviewer.Review(t.Context(), nil, review("test.example.com/v3", objects...), nil)
	equal(t, "whether one failure is the answer", true, err != nil && json.Valid(answer) && len(answer) < 500)
}

// FuzzReview checks that a review is malformed or gets an answer that the API server can read, and that content never
// fails it.
func FuzzReview(f *testing.F) {
	const other = `{"apiVersion":"more.example.com/%s","kind":"Other","metadata":{"labels":{"tier":"a"},` +
		`"annotations":{"example.com/copy":"{\"secret\":\"s\",\"zones\":[\"a\",\"b\"]}"}},"spec":%s}`
	f.Add(review("test.example.com/v3",
		string(must(json.Marshal(job("v1",
			`{timeout: 1m, notify: [a], schedule: "* 1 * * *", `+
				`hooks: [{name: b, shell: x}, {name: a}], targets: [{dir: a, weight: 1}]}`))))))
	f.Add(review("more.example.com/v2",
		fmt.Sprintf(other, "v1",
			`{"config":"a: &x [1]\nb: *x","tier":"b","port":"80","zone":"a",`+
				`"regex":true,"children":[{"cached":true,"children":[{"regex":false}]}]}`)))
	f.Add(review("more.example.com/v1", fmt.Sprintf(other, "v2",
		`{"config":{"a":1.50},"port":80,"zones":["a","b"],"secret":"s","children":[{"secret":"t"},null]}`)))
	reviewer := convert.NewReviewer(everyCodec().Converters(), nil)
	f.Fuzz(func(t *testing.T, body []byte) {
		answer, _, err := reviewer.Review(t.Context(), nil, body, nil)
		if errors.Is(err, convert.ErrMalformed) {
			return
		}
		var reply apiextensionsv1.ConversionReview
		decodeErr := json.Unmarshal(answer, &reply)
		if decodeErr != nil || reply.Response == nil || (reply.Response.Result.Status == "Success") != (err == nil) {
			t.Fatalf("%v, %v: %s", err, decodeErr, answer)
		} else if err != nil && !strings.Contains(err.Error(), "version") && !strings.Contains(err.Error(), "group") {
			t.Fatalf("content has failed a conversion: %v", err)
		}
	})
}

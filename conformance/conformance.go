// Package conformance tests anybody's conversion and admission webhooks as a black box.
// It talks to no address that it wasn't given.
package conformance

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/rest"

	"github.com/crdferry/ferry/schemas"
)

// Target is the webhooks of one CRD. Each check runs if it has what it needs.
type Target struct {
	CRD *apiextensionsv1.CustomResourceDefinition
	// CA, as PEM, vouches for all the URLs.
	// ServerName is the name to verify, where it isn't the URL's, as behind a port-forward.
	CA         []byte
	ServerName string
	// CAFile is where CA is, for the commands that replay a failure.
	CAFile string
	// ConvertURL, ValidateURL and MutateURL are those of the webhooks. The last two get requests that aren't dry runs.
	ConvertURL, ValidateURL, MutateURL string
	// Cluster is one where the webhooks guard the deletion of CRDs in ScratchGroup, which is by default the CRD's
	// group.
	Cluster      *rest.Config
	ScratchGroup string
	// Samples are objects as JSON, tried before the generated ones.
	Samples [][]byte
	// Count is the number of objects to generate for each pair of versions, by default 100, and Seed that of the first.
	Count int
	Seed  uint64
	// Only and Waive hold ids, or globs such as latency.*. Without Only, all checks run. A waived one may fail.
	Only, Waive []string
}

// Level says whether a failure breaks clusters, or only makes them worse.
type Level string

// The levels.
const (
	Required    Level = "required"
	Recommended Level = "recommended"
)

// Status is the outcome of a check.
type Status string

// The outcomes. Waived is a failure that was expected.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Waived  Status = "waived"
	Skipped Status = "skipped"
)

// Result is that of one check.
type Result struct {
	ID      string `json:"id"`
	Level   Level  `json:"level"`
	Why     string `json:"why"`
	Status  Status `json:"status"`
	Message string `json:"message,omitempty"`
	// Fields are all those at fault, where a check names any.
	Fields []string `json:"fields,omitempty"`
	// Requests show the failure, on an object that has been shrunk.
	Requests []Request `json:"requests,omitempty"`

	caFile, serverName string
}

// Request is a POST of JSON.
type Request struct {
	URL  string          `json:"url"`
	Body json.RawMessage `json:"body"`
}

// check is one entry of the suite. Its run returns a skip if it doesn't apply.
type check struct {
	id    string
	level Level
	why   string
	run   func(s *session, result *Result) error
}

type skip string

func (s skip) Error() string { return string(s) }

var checks = slices.Concat(protocolChecks, conversionChecks, latencyChecks, admissionChecks, lifeCycleChecks)

func matches(globs []string, id string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, id)
		return ok
	})
}

// Run returns a result for each check. The error is for a target that can't be tested at all.
func Run(ctx context.Context, target Target) (results []Result, err error) {
	for _, glob := range slices.Concat(target.Only, target.Waive) {
		if !slices.ContainsFunc(checks, func(c check) bool { return matches([]string{glob}, c.id) }) {
			return nil, fmt.Errorf("no check has an id like %q", glob)
		}
	}
	if target.CRD == nil || target.ConvertURL+target.ValidateURL+target.MutateURL == "" && target.Cluster == nil {
		return nil, errors.New("there is nothing to test: give a CRD, and a URL or a cluster")
	}
	crd, problems := schemas.New(target.CRD)
	if crd == nil {
		return nil, problems.Err()
	}
	target.Count, target.Seed = cmp.Or(target.Count, 100), cmp.Or(target.Seed, 1)
	s, err := newSession(ctx, target, crd)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.close()) }()
	for _, c := range checks {
		if target.Only != nil && !matches(target.Only, c.id) {
			continue
		}
		result := Result{
			ID: c.id, Level: c.level, Why: c.why, Status: Passed, caFile: cmp.Or(target.CAFile, "ca.crt"),
			serverName: target.ServerName,
		}
		if failure := c.run(s, &result); failure != nil {
			result.Status, result.Message = Failed, failure.Error()
			if errors.As(failure, new(skip)) {
				result.Status = Skipped
			} else if matches(target.Waive, c.id) {
				result.Status = Waived
			}
		}
		results = append(results, result)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return results, nil
}

// Details says what went wrong, why that matters, and how to see it again.
func (r Result) Details() string {
	lines := []string{r.Message}
	if len(r.Fields) > 0 {
		lines = append(lines, "fields: "+strings.Join(r.Fields, ", "))
	}
	lines = append(lines, "why: "+r.Why)
	for _, request := range r.Requests {
		lines = append(lines, "replay: "+r.replay(request))
	}
	return strings.Join(lines, "\n")
}

// replay returns the command that sends a request again.
func (r Result) replay(request Request) string {
	if len(request.Body) > 4096 {
		return fmt.Sprintf("a request of %d bytes, which the report has as JSON", len(request.Body))
	}
	address := quote(request.URL)
	if u, err := url.Parse(request.URL); err == nil && r.serverName != "" {
		actual := u.Host
		u.Host = r.serverName
		address = "--connect-to " + quote("::"+actual) + " " + quote(u.String())
	}
	return fmt.Sprintf("curl --cacert %s --json %s %s", quote(r.caFile), quote(string(request.Body)), address)
}

// quote makes a text one word for a shell.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// Test is Run for go test, with a subtest for each check. A recommended one fails it too, unless it is waived.
func Test(t *testing.T, target Target) {
	t.Helper()
	results, err := Run(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range results {
		t.Run(r.ID, func(t *testing.T) {
			switch r.Status {
			case Failed:
				t.Error(r.Details())
			case Skipped, Waived:
				t.Skip(r.Status, ": ", r.Message)
			}
		})
	}
}

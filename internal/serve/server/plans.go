package server

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/crdferry/ferry/convert"
	"github.com/crdferry/ferry/internal/config/plans"
)

// at returns nil for the path of a plan that it doesn't know.
func (s *state) at(path string) *convert.Reviewer {
	if path == plans.PlainPath {
		return s.plain
	}
	return s.byPlan[strings.TrimPrefix(path, plans.PlainPath+"/")]
}

// reviewerFor never answers one plan's path with another plan, which would change the values of cached objects.
func (s *Server) reviewerFor(r *http.Request) (*convert.Reviewer, error) {
	loader := s.options.Decider.Loader
	if loader != nil && r.URL.Path == plans.PlainPath {
		loader.Refresh(r.Context())
	}
	reviewer := s.state.Load().at(r.URL.Path)
	if reviewer != nil {
		return reviewer, nil
	}
	ctx, cancel := withDeadline(r)
	defer cancel()
	if _, err := loader.CatchUp(ctx); err != nil {
		return nil, refusal{fmt.Errorf("the plan at this path can't be read yet: %w", err), http.StatusTooManyRequests}
	}
	reviewer = s.state.Load().at(r.URL.Path)
	if reviewer != nil {
		return reviewer, nil
	}
	return nil, refusal{fmt.Errorf("no CRD has a plan at %.100q any more: try again", r.URL.Path), http.StatusNotFound}
}

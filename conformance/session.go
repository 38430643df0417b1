package conformance

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	certutil "k8s.io/client-go/util/cert"

	"github.com/crdferry/ferry/internal/json/rawjson"
	"github.com/crdferry/ferry/schemas"
)

type object = map[string]any

// session is one run against a target.
type session struct {
	Target
	ctx     context.Context
	crd     *schemas.CRD
	samples []object
	client  *http.Client
	// distrust is why the API server wouldn't call some URL.
	distrust error
	// sent are the requests of the probe at hand.
	sent []Request
	// faulty are the fields that this probe blames. If there are any, it goes on through all objects, to find them all.
	faulty  []string
	scratch *scratch
}

// callTimeout is the API server's.
const callTimeout = 30 * time.Second

func newSession(ctx context.Context, target Target, crd *schemas.CRD) (*session, error) {
	s := &session{Target: target, ctx: ctx, crd: crd}
	for i, text := range target.Samples {
		sample, err := rawjson.DecodeResource(text)
		if err != nil {
			return nil, fmt.Errorf("sample %d: %w", i+1, err)
		}
		s.samples = append(s.samples, sample)
	}
	config := &tls.Config{ServerName: target.ServerName, MinVersion: tls.VersionTLS12}
	// The transport takes no proxy, and the client follows no redirect.
	s.client = &http.Client{
		Transport: &http.Transport{TLSClientConfig: config}, Timeout: callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	for _, address := range []string{target.ConvertURL, target.ValidateURL, target.MutateURL} {
		if address == "" {
			continue
		}
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "https" || u.Host == "" {
			return nil, fmt.Errorf("%q must be like https://HOST:PORT/PATH: the API server calls no other", address)
		}
		config.RootCAs, err = certutil.NewPoolFromBytes(target.CA)
		if err != nil {
			return nil, fmt.Errorf("the CA: %w", err)
		}
		if err := s.shakeHands(u, config); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// shakeHands fails if nothing listens, and notes a certificate or a protocol that won't do.
func (s *session) shakeHands(u *url.URL, config *tls.Config) error {
	ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")))
	if err != nil {
		return err
	}
	defer plain.Close()
	config = config.Clone()
	config.ServerName = cmp.Or(config.ServerName, u.Hostname())
	if err := tls.Client(plain, config).HandshakeContext(ctx); err != nil && s.distrust == nil {
		s.distrust = fmt.Errorf("%s: %w", u.Host, err)
	}
	return nil
}

func (s *session) close() error {
	s.client.CloseIdleConnections()
	return s.scratch.remove()
}

// needs returns a skip unless a URL is given and can be called.
func (s *session) needs(address, which string) error {
	if address == "" {
		return skip("there is no URL for " + which)
	}
	if s.distrust != nil {
		return skip("the handshake fails")
	}
	return nil
}

// largestAnswer is far above ten thousand objects.
const largestAnswer = 1 << 30

func post[Review any](s *session, address string, review Review) (answer Review, err error) {
	text, _, err := s.send(address, encode(review))
	if err != nil {
		return answer, err
	}
	if err := json.Unmarshal(text, &answer); err != nil {
		return answer, fmt.Errorf("the answer is no review: %w", err)
	}
	return answer, nil
}

func (s *session) send(address string, body []byte) (answer []byte, took time.Duration, err error) {
	s.sent = append(s.sent, Request{address, body})
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	start := time.Now()
	response, err := s.client.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, largestAnswer))
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the answer has the status %d: %.200s", response.StatusCode, answer)
	}
	return answer, time.Since(start), err
}

func encode[T any](value T) []byte {
	text, _ := json.Marshal(value) // decoded JSON and the types of reviews always encode
	return text
}

func show(value any) string {
	if value == nil {
		return "nothing"
	}
	return fmt.Sprintf("%.100s", encode(value))
}

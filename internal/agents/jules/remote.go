package jules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/skein-cli/skein/agent"
	"github.com/skein-cli/skein/internal/base/jsonv"
	"github.com/skein-cli/skein/internal/base/process"
)

const (
	timeout     = 20 * time.Second
	attempts    = 4
	maxPause    = 5 * time.Second
	maxPages    = 1000
	maxResponse = 128 << 20
	keyHeader   = "X-Goog-Api-Key"
)

// api is the REST interface.
type api struct {
	base, key string
	pause     time.Duration // before the first retry
}

func sessionPath(id string) string { return "/sessions/" + url.PathEscape(id) }

// request describes a call. It refuses to send the key over a network in clear.
func (a api) request(method, path string, body []byte) (*agent.Request, error) {
	base, err := url.Parse(a.base)
	if err != nil || base.Scheme != "https" && base.Hostname() != "localhost" && !net.ParseIP(base.Hostname()).IsLoopback() {
		return nil, errors.New("SKEIN_JULES_API_URL must be an https or loopback address")
	}
	return &agent.Request{
		Method: method,
		URL:    a.base + path,
		Header: map[string]string{keyHeader: a.key, "Content-Type": "application/json"},
		Body:   body,
	}, nil
}

// each visits the members of the list named field, over all pages.
func (a api) each(ctx context.Context, path, field string, visit func(jsonv.Value)) error {
	query := url.Values{"pageSize": {"100"}}
	seen := map[string]bool{}
	for {
		page, err := a.get(ctx, path+"?"+query.Encode())
		if err != nil {
			return fmt.Errorf("GET %s from the Jules API: %w", path, err)
		}
		for item := range page.Items(field) {
			visit(item)
		}
		token := page.Str("nextPageToken")
		if token == "" {
			return nil
		}
		if seen[token] || len(seen) == maxPages {
			return fmt.Errorf("GET %s from the Jules API: the pages do not end", path)
		}
		seen[token] = true
		query.Set("pageToken", token)
	}
}

// get backs off while the service is busy or failing.
func (a api) get(ctx context.Context, path string) (jsonv.Value, error) {
	for attempt, pause := 1, a.pause; ; attempt, pause = attempt+1, 2*pause {
		body, status, retryAfter, err := a.once(ctx, path)
		switch {
		case err != nil:
			return jsonv.Value{}, err
		case status == http.StatusOK:
			return jsonv.Parse(body)
		case attempt == attempts || status != http.StatusTooManyRequests && status < http.StatusInternalServerError:
			message := strings.ReplaceAll(jsonv.Of(body).Str("error", "message"), a.key, "[key]")
			if status == http.StatusUnauthorized || status == http.StatusForbidden {
				message += " (check JULES_API_KEY)"
			}
			return jsonv.Value{}, fmt.Errorf("status %d: %s", status, cmp.Or(message, http.StatusText(status)))
		}
		select {
		case <-ctx.Done():
			return jsonv.Value{}, ctx.Err()
		case <-time.After(min(max(pause, retryAfter), maxPause)):
		}
	}
}

func (a api) once(ctx context.Context, path string) (body []byte, status int, retryAfter time.Duration, err error) {
	call, err := a.request(http.MethodGet, path, nil)
	if err != nil {
		return nil, 0, 0, err
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, call.URL, nil)
	if err != nil {
		return nil, 0, 0, err
	}
	request.Header.Set(keyHeader, a.key)
	// A redirect would carry the key to another host.
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, 0, 0, err
	}
	defer response.Body.Close()
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	body, err = io.ReadAll(io.LimitReader(response.Body, maxResponse))
	return body, response.StatusCode, time.Duration(seconds) * time.Second, err
}

// remoteTable asks the jules program, which has a login of its own and can hang silently.
func (a adapter) remoteTable(ctx context.Context) (string, error) {
	program := process.LookPath(cmp.Or(a.env.Vars["PATH"], a.env.Vars["Path"]), "jules")
	if program == "" {
		return "", errors.New("listing Jules remotely needs JULES_API_KEY, or the jules program on PATH")
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "remote", "list", "--session")
	cmd.WaitDelay = time.Second
	for name, value := range a.env.Vars {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	table, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("jules remote list --session: %w (is it logged in?)", cmp.Or(ctx.Err(), err))
	}
	return string(table), nil
}

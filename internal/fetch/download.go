package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"fixup/internal/gitrepo"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/unpack"
	"fixup/registry"
)

const (
	// A node with no route out should find that out soon.
	connectTimeout = 10 * time.Second
	answerTimeout  = 30 * time.Second
	patchTimeout   = 5 * time.Minute
)

var errNotFound = errors.New("the server has no such file")

// Address is a URL from which a patch can be downloaded, or "" if only git can get it.
func Address(ref registry.Patch) string { return cmp.Or(ref.URL, rawAddress(ref)) }

// rawAddress is where GitHub serves one file of one commit, or "" for any other host.
func rawAddress(ref registry.Patch) string {
	project, onGitHub := strings.CutPrefix(ref.Repository, "https://github.com/")
	if !onGitHub {
		return ""
	}
	project = strings.TrimSuffix(strings.TrimRight(project, "/"), ".git")
	address := url.URL{Scheme: "https", Host: "raw.githubusercontent.com"}
	address.Path = "/" + project + "/" + ref.Commit + "/" + ref.Path
	return address.String()
}

// patchSource says where a patch comes from, without any password or token in the address.
func patchSource(ref registry.Patch) string {
	address, _, _ := strings.Cut(cmp.Or(ref.URL, ref.Repository), "?")
	return gitrepo.Redact(address)
}

func downloadPatch(ctx context.Context, ref registry.Patch) ([]byte, error) {
	address := Address(ref)
	if address == "" {
		return readFromGit(ctx, ref)
	}
	data, err := downloadURL(ctx, address, maxPatchSize, patchTimeout)
	if errors.Is(err, errNotFound) && ref.URL == "" {
		// A private repository is hidden from the web, but git may have the keys to it.
		return readFromGit(ctx, ref)
	}
	return data, err
}

func readFromGit(ctx context.Context, ref registry.Patch) ([]byte, error) {
	repo, err := gitrepo.Open(ctx, ref.Repository, gitrepo.Network{Limit: patchTimeout})
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	at, err := repo.Ref(ref.Commit)
	if err != nil {
		return nil, err
	}
	return repo.ReadFile(at.Commit, ref.Path)
}

func downloadURL(ctx context.Context, address string, maxSize int64, timeout time.Duration) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, withoutAddress(err)
	}
	if request.URL.Scheme == "file" {
		return dirs.ReadFile(request.URL.Path, maxSize)
	}
	request.Header.Set("User-Agent", "fixup")
	client := http.Client{Timeout: timeout, Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: answerTimeout,
		DisableKeepAlives:     true,
		DisableCompression:    true, // the checksum of a .gz is of the .gz
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return unpack.ReadAtMost(response.Body, maxSize)
	case http.StatusNotFound:
		return nil, fmt.Errorf("%w (%s)", errNotFound, response.Status)
	}
	return nil, fmt.Errorf("the server answered %s", response.Status)
}

// withoutAddress drops the URL from an error, as it may hold a token.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

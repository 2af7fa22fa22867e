package feed

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"time"

	"threatlinker/internal/download"
)

// maxListing bounds the documents that say what there is to download.
const maxListing = 32 << 20

// recordService names, beside the sources, the address from which one CVE is fetched.
const recordService = "record"

// address returns where a source is published, or what THREATLINKER_URL_SOURCE puts in its place.
func address(getenv func(string) string, source string) string {
	if moved := getenv("THREATLINKER_URL_" + strings.ToUpper(source)); moved != "" {
		return strings.TrimSuffix(moved, "/")
	}
	return map[string]string{
		CAPEC:         "https://capec.mitre.org/data/xml/capec_latest.xml",
		CWE:           "https://cwe.mitre.org/data/xml/cwec_latest.xml.zip",
		ATTACK:        "https://raw.githubusercontent.com/mitre-attack/attack-stix-data/master/index.json",
		CVE:           "https://api.github.com/repos/CVEProject/cvelistV5/releases/latest",
		NVD:           "https://nvd.nist.gov/feeds/json/cve/2.0",
		KEV:           "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json",
		EPSS:          "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz",
		CTID:          "https://api.github.com/repos/center-for-threat-informed-defense/mappings-explorer/git/trees/main?recursive=1",
		recordService: "https://cveawg.mitre.org/api/cve",
	}[source]
}

func (u *updater) getenv(name string) string {
	if u.Getenv == nil {
		return os.Getenv(name)
	}
	return u.Getenv(name)
}

// planDownloads asks a source's publisher what there is to fetch.
func (u *updater) planDownloads(ctx context.Context, source string) ([]job, error) {
	at := address(u.getenv, source)
	switch source {
	case ATTACK:
		return u.planATTACK(ctx, at)
	case CVE:
		return u.planList(ctx, at)
	case NVD:
		return u.planNVD(ctx, at)
	case CTID:
		return u.planCTID(ctx, at)
	}
	j, err := u.probe(ctx, at)
	return []job{j}, err
}

// probe returns the job for the file at an address, with the size and version that its server tells.
func (u *updater) probe(ctx context.Context, address string) (job, error) {
	location, err := url.Parse(address)
	if err != nil {
		return job{}, err
	}
	j := job{name: path.Base(location.Path), url: address}
	resp, err := u.client.Do(ctx, http.MethodHead, address, http.Header{"Accept-Encoding": {"identity"}})
	switch download.Status(err) {
	case http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented:
		return j, nil // some servers and proxies answer only GET
	}
	if err != nil {
		return j, err
	}
	j.size, j.stamp = resp.ContentLength, download.Validator(resp)
	return j, resp.Body.Close()
}

// header returns the headers for an address. Only GitHub's API is shown the token that raises its rate limit.
func (u *updater) header(address string) http.Header {
	header := http.Header{}
	if token := u.getenv("GITHUB_TOKEN"); token != "" && strings.HasPrefix(address, "https://api.github.com/") {
		header.Set("Authorization", "Bearer "+token)
	}
	return header
}

func (u *updater) getJSON(ctx context.Context, address string, into any) error {
	data, err := u.client.Bytes(ctx, address, u.header(address), maxListing)
	if code := download.Status(err); code == http.StatusForbidden || code == http.StatusTooManyRequests {
		return fmt.Errorf("%w; if this is GitHub's rate limit, wait an hour or set GITHUB_TOKEN", err)
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into, json.MatchCaseInsensitiveNames(true)); err != nil {
		return fmt.Errorf("the list of files is not the JSON expected; does a proxy answer in the publisher's place? (%w)", err)
	}
	return nil
}

func (u *updater) planATTACK(ctx context.Context, address string) ([]job, error) {
	var index struct {
		Collections []struct {
			Name     string
			Versions []struct{ Version, URL string }
		}
	}
	if err := u.getJSON(ctx, address, &index); err != nil {
		return nil, err
	}
	for _, c := range index.Collections {
		if strings.Contains(strings.ToLower(c.Name), "enterprise") && len(c.Versions) > 0 {
			j, err := u.probe(ctx, c.Versions[0].URL)
			j.stamp = c.Versions[0].Version
			return []job{j}, err
		}
	}
	return nil, errors.New("the index lists no enterprise collection")
}

// planCTID finds the newest enterprise mappings of KEV in a listing of CTID's repository.
func (u *updater) planCTID(ctx context.Context, address string) ([]job, error) {
	var listing struct {
		Tree []struct {
			Path, SHA, URL string
			Size           int64
		}
	}
	if err := u.getJSON(ctx, address, &listing); err != nil {
		return nil, err
	}
	pattern := regexp.MustCompile(`^mappings/kev/.*/kev-([0-9.]+)_attack-[0-9.]+-enterprise\.json$`)
	var jobs []job
	var newest time.Time
	for _, file := range listing.Tree {
		found := pattern.FindStringSubmatch(file.Path)
		if found == nil {
			continue
		}
		if date, _ := time.Parse("01.02.2006", found[1]); !date.Before(newest) {
			header := u.header(file.URL)
			header.Set("Accept", "application/vnd.github.raw+json")
			newest, jobs = date, []job{{name: path.Base(file.Path), url: file.URL, header: header, size: file.Size, stamp: file.SHA}}
		}
	}
	if jobs == nil {
		return nil, errors.New("the repository lists no enterprise mappings under mappings/kev")
	}
	return jobs, nil
}

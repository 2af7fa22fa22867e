package service

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"threatlinker"
	"threatlinker/internal/feed"
	"threatlinker/internal/input"
	"threatlinker/internal/report"
	"threatlinker/internal/web/analysis"
	"threatlinker/internal/web/jobs"
	"threatlinker/internal/web/problem"
)

// The kinds of jobs.
const (
	AnalysisJob   = "analysis"
	EvaluationJob = "evaluation"
	UpdateJob     = "update"
)

func (s *Service) start(ctx context.Context, task jobs.Task, params any, upload io.Reader) (job *jobs.Job, err error) {
	if task.Params, err = json.Marshal(params); err != nil {
		return nil, err
	}
	return s.Jobs.Add(ctx, task, upload)
}

type analysisParams struct {
	Linking
	ID string `json:"id"`
}

// AnalysisResult is the result of an analysis's job.
type AnalysisResult struct {
	Analysis string `json:"analysis"`
}

// StartAnalysis queues the linking and saving of a report.
func (s *Service) StartAnalysis(ctx context.Context, name string, how Linking, upload io.Reader) (*jobs.Job, error) {
	if _, err := s.linkerFor(how); err != nil {
		return nil, err
	}
	// The id is settled now, so that a job which runs twice saves once.
	params := analysisParams{how, strings.ToLower(rand.Text()[:12])}
	return s.start(ctx, jobs.Task{Type: AnalysisJob, Name: name}, params, upload)
}

func (s *Service) analyse(ctx context.Context, job jobs.Run) (any, error) {
	var params analysisParams
	upload, err := openUpload(job, &params)
	if err != nil {
		return nil, err
	}
	defer upload.Close()
	linker, err := s.linkerFor(params.Linking)
	if err != nil {
		return nil, err
	}
	reading := &Reading{Name: job.Name}
	run := input.NewRun(reading.Options(params.InputFormat, false))
	run.AddReader(job.Name, upload)
	results := func(yield func(threatlinker.Result, error) bool) {
		linked := jobs.Progress{Step: "linking"}
		for r, err := range run.Link(ctx, linker.WithoutFeedback()) {
			linked.Done++
			if job.Report(linked); !yield(r, err) {
				return
			}
		}
	}
	a := analysis.Analysis{ID: params.ID, Name: job.Name, Created: time.Now(), Meta: linker.Meta()}
	err = s.Analyses.Save(ctx, a, results, func(a *analysis.Analysis) {
		a.Scope, a.Notes = report.Scope{Inputs: []string{job.Name}, Assets: run.Assets(), LeftOut: run.LeftOut()}, reading.Notes()
	})
	return AnalysisResult{params.ID}, reading.Blame(err)
}

// An upload is a job's file, which reports how much of it has been read.
type upload struct {
	*os.File
	job  jobs.Run
	read jobs.Progress
}

// openUpload decodes a job's parameters, and opens its file.
func openUpload(job jobs.Run, params any) (*upload, error) {
	if err := json.Unmarshal(job.Params, params); err != nil {
		return nil, err
	}
	info, err := os.Stat(job.Path)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(job.Path)
	return &upload{f, job, jobs.Progress{Step: "reading", Total: info.Size(), Bytes: true}}, err
}

func (u *upload) Read(p []byte) (int, error) {
	n, err := u.File.Read(p)
	u.read.Done += int64(n)
	u.job.Report(u.read)
	return n, err
}

// UpdateResult is the result of an update's job.
type UpdateResult struct {
	feed.Report
	Notes []string `json:"notes"`
}

// StartUpdate queues an update of some sources, or of all.
func (s *Service) StartUpdate(ctx context.Context, sources []string) (*jobs.Job, error) {
	opts := s.Update
	if opts.Only = sources; opts.Offline && opts.From == "" {
		return nil, problem.New(http.StatusConflict, "the server is offline; start it with `serve --from FOLDER`, or run `threatlinker update --from FOLDER`")
	}
	if err := opts.Check(); err != nil {
		return nil, problem.New(http.StatusBadRequest, "%v", err)
	}
	name := "all sources"
	if len(sources) > 0 {
		name = strings.Join(sources, ", ")
	}
	return s.start(ctx, jobs.Task{Type: UpdateJob, Name: name, Alone: true}, sources, nil)
}

func (s *Service) update(ctx context.Context, job jobs.Run) (_ any, err error) {
	var result UpdateResult
	opts := s.Update
	opts.Home = s.Home
	opts.Progress = func(p feed.Progress) { job.Report(jobs.Progress(p)) }
	opts.Note = func(note string) {
		if len(result.Notes) < maxNotes {
			result.Notes = append(result.Notes, note)
		}
	}
	if err := json.Unmarshal(job.Params, &opts.Only); err != nil {
		return nil, err
	}
	result.Report, err = feed.Update(ctx, opts)
	return result, err
}

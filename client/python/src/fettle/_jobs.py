"""The calls of JobService, and the long work that runs as jobs."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Mapping

from grpc import StatusCode

from fettle import v1
from fettle._errors import FettleError, error_for
from fettle._names import JobName, ModelName, PolicyName, job_name, model_name, policy_name
from fettle._transport import Calls

OnProgress = Callable[[v1.Job], object] | None


class JobCalls(Calls):
    def solve(
        self,
        model: ModelName,
        *,
        method: str = "",
        gap: float | None = None,
        time_limit: float | None = None,
        memory_limit: float | None = None,
        threads: int = 0,
        seed: int = 0,
        property: str = "",
        optimistic: bool = False,
        on_progress: OnProgress = None,
    ) -> v1.SolveResult:
        """Finds a policy, for which the result stands in later calls.

        A limit, in seconds or MB, gives the best policy so far: see `stop_reason`,
        `value_checked` and `warnings`.
        """
        options = v1.SolveOptions(
            method=method,
            gap=gap,
            time_limit=time_limit,
            memory_limit=memory_limit,
            threads=threads,
            seed=seed,
            property=property,
            optimistic=optimistic,
        )
        task = v1.Task(solve=v1.Task.Solve(model=model_name(model), options=options))
        return self._run(task, on_progress).solve

    def simulate(
        self,
        policy: PolicyName,
        *,
        episodes: int | None = None,
        seed: int = 0,
        threads: int = 0,
        time_limit: float | None = None,
        random_nature: bool = False,
        on_progress: OnProgress = None,
    ) -> v1.SimulateResult:
        """Measures a policy on its model as written."""
        options = v1.SimulateOptions(
            episodes=episodes,
            seed=seed,
            threads=threads,
            time_limit=time_limit,
            random_nature=random_nature,
        )
        task = v1.Task(simulate=v1.Task.Simulate(policy=policy_name(policy), options=options))
        return self._run(task, on_progress).simulate

    def abstract(
        self,
        model: ModelName,
        *,
        cells: Mapping[str, int] | None = None,
        pieces: Mapping[str, int] | None = None,
        time_limit: float | None = None,
        memory_limit: float | None = None,
        threads: int = 0,
        on_progress: OnProgress = None,
    ) -> v1.AbstractResult:
        """Stores a stochastic system as an interval MDP, for which the result stands."""
        options = v1.AbstractOptions(
            cells=cells,
            pieces=pieces,
            time_limit=time_limit,
            memory_limit=memory_limit,
            threads=threads,
        )
        task = v1.Task(abstract=v1.Task.Abstract(model=model_name(model), options=options))
        return self._run(task, on_progress).abstract

    def create_job(self, task: v1.Task, *, request_id: str = "") -> v1.Job:
        """Queues a task. Your own `request_id` makes a repeat safe across your own restarts."""
        request = v1.CreateJobRequest(task=task, request_id=request_id or uuid.uuid4().hex)
        return self._transport.call(request, v1.Job)

    def get_job(self, job: JobName) -> v1.Job:
        return self._transport.call(v1.GetJobRequest(name=job_name(job)), v1.Job)

    def list_jobs(self) -> list[v1.Job]:
        pages = self._transport.pages(v1.ListJobsRequest(), v1.ListJobsResponse)
        return [job for page in pages for job in page.jobs]

    def watch_job(self, job: JobName) -> Iterator[v1.Job]:
        """Gives the job ten times a second, and last when it has ended."""
        return self._transport.follow(v1.WatchJobRequest(name=job_name(job)), v1.Job)

    def wait_job(self, job: JobName, on_progress: OnProgress = None) -> v1.TaskResult:
        """Gives the result, or raises the job's error."""
        for state in self.watch_job(job):
            if on_progress is not None:
                on_progress(state)
            if state.HasField("result"):
                return state.result
            if state.HasField("error"):
                raise error_for(state.error.code, state.error.message)
        raise error_for(StatusCode.INTERNAL, "the stream ended before the job")

    def cancel_job(self, job: JobName) -> v1.Job:
        """Gives the job once it has ended, with its best result so far."""
        return self._transport.call(v1.CancelJobRequest(name=job_name(job)), v1.Job)

    def delete_job(self, job: JobName) -> None:
        self._transport.delete(v1.DeleteJobRequest(name=job_name(job)))

    def _run(self, task: v1.Task, on_progress: OnProgress) -> v1.TaskResult:
        job = self.create_job(task)
        try:
            return self.wait_job(job, on_progress)
        except FettleError:
            raise
        except BaseException:  # Such as Ctrl-C: nobody is left to want the result.
            with contextlib.suppress(FettleError):
                self.cancel_job(job)
            raise

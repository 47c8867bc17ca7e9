"""Tables of records, and what comes of them: fits, assets, fleets and their plans."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Unpack

from fettle import v1
from fettle._arrays import Time, as_timestamp
from fettle._connection import FilePath
from fettle._errors import InvalidArgumentError
from fettle._files import Export, cut_into_pieces, join_pieces, read_file
from fettle._jobs import JobCalls, OnProgress
from fettle._keywords import FitOptions, FleetOptions, ImportOptions, share_out
from fettle._names import ModelName, PolicyName, RecordsName, model_name, policy_name, records_name

Table = FilePath | bytes | v1.Records
"""A file's path, its content, or records that the daemon has."""


class RefusedRowsError(InvalidArgumentError):
    """Some rows of a table were refused. All the others have been taken."""

    def __init__(self, result: v1.ImportResult | v1.FleetResult) -> None:
        first = result.refused.first[0]
        super().__init__(
            f"{result.refused.count} of the rows of {result.read.file_name} were refused; "
            f"line {first.line}: {first.cause}"
        )
        self.result = result


class RecordsCalls(JobCalls):
    def upload_records(self, source: FilePath | bytes, *, file_name: str = "") -> v1.Records:
        """Stores a table for a week. The calls that take one do this by themselves."""
        if isinstance(source, bytes):
            files = {file_name or "records.csv": source}
        else:
            files = {file_name or Path(source).name: read_file(Path(source))}

        def pieces() -> Iterator[v1.UploadRecordsRequest]:
            return cut_into_pieces(files, v1.UploadRecordsRequest())

        return self._transport.upload(v1.UploadRecordsRequest, pieces, v1.Records)

    def get_records(self, records: RecordsName) -> v1.Records:
        return self._transport.call(v1.GetRecordsRequest(name=records_name(records)), v1.Records)

    def list_records(self) -> list[v1.Records]:
        pages = self._transport.pages(v1.ListRecordsRequest(), v1.ListRecordsResponse)
        return [records for page in pages for records in page.records]

    def download_records(self, records: RecordsName) -> Export:
        request = v1.DownloadRecordsRequest(name=records_name(records))
        return join_pieces(self._transport.download(request, v1.ExportPiece))

    def delete_records(self, records: RecordsName) -> None:
        self._transport.delete(v1.DeleteRecordsRequest(name=records_name(records)))

    def fit(
        self, records: Table, *, on_progress: OnProgress = None, **options: Unpack[FitOptions]
    ) -> v1.FitResult:
        """Estimates wear. Given the limit and the costs, the result stands for its model."""
        return self._run(v1.Task(fit=self._fit_task(records, options)), on_progress).fit

    def import_assets(
        self,
        records: Table,
        policy: PolicyName = "",
        *,
        check: bool = True,
        on_progress: OnProgress = None,
        **options: Unpack[ImportOptions],
    ) -> v1.ImportResult:
        """Logs each unit's history, and makes the assets that are new. It is safe to repeat.

        A row that is refused does not stop the others. In the end it raises `RefusedRowsError`,
        unless `check` is false.
        """
        task = v1.ImportTask(policy=policy_name(policy))
        share_out(options, ImportOptions, task, task.columns, task.read)
        task.records = self._uploaded(records)
        result = self._run(v1.Task(import_assets=task), on_progress).import_assets
        if check and result.refused.count:
            raise RefusedRowsError(result)
        return result

    def create_fleet(
        self,
        model: ModelName,
        table: Table,
        *,
        unit: str = "",
        check: bool = True,
        on_progress: OnProgress = None,
        **options: Unpack[FleetOptions],
    ) -> v1.FleetResult:
        """Makes an asset of each row. A column named like a parameter of the model sets it.

        `unit` is the column of ids, and `check` is as for `import_assets`.
        """
        task = v1.FleetTask(model=model_name(model), unit_column=unit)
        share_out(options, FleetOptions, task, task.read, task.options)
        task.records = self._uploaded(table)
        result = self._run(v1.Task(fleet=task), on_progress).fleet
        if check and result.refused.count:
            raise RefusedRowsError(result)
        return result

    def plan(
        self,
        budget: float | None = None,
        *,
        labels: Mapping[str, str] | None = None,
        as_of: Time | None = None,
        max_items: int | None = None,
        with_csv: bool = False,
    ) -> v1.Plan:
        """Chooses the coming step's work for the assets that have all the labels."""
        request = v1.PlanWorkRequest(
            budget=budget,
            labels=labels,
            as_of=as_timestamp("as_of", as_of),
            max_items=max_items,
            with_csv=with_csv,
        )
        pieces = self._transport.download(request, v1.Plan)
        csv = b"".join(piece.csv for piece in pieces)
        for piece in pieces[1:]:
            pieces[0].MergeFrom(piece)
        pieces[0].csv = csv
        return pieces[0]

    def _fit_task(self, records: Table, options: FitOptions) -> v1.FitTask:
        task = v1.FitTask()
        share_out(options, FitOptions, task.options, task.columns, task.read)
        task.records = self._uploaded(records)
        return task

    def _uploaded(self, table: Table) -> str:
        if isinstance(table, v1.Records):
            return table.name
        # A folder may be called "records" too, but the daemon's names have no dot.
        named = isinstance(table, str) and table.startswith("records/") and "." not in table
        if named and not Path(str(table)).exists():
            return str(table)
        return self.upload_records(table).name

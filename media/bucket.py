from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    failures = (BotoCoreError, ClientError)

    def read_span(self, name: str, span: range) -> bytes:
        """`open` would download the whole object, whatever part of it is then read."""
        try:
            found = self.bucket.Object(self._normalize_name(name)).get(Range=f"bytes={span[0]}-{span[-1]}")
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] == 404:
                raise FileNotFoundError(name) from None
            raise
        return bytes(found["Body"].read())

"""The variables that a model's process gets. The worker's own include the keys of the database and the storage."""

import os
from fnmatch import fnmatchcase

TO_RUN = (
    *("PATH", "HOME", "USER", "LOGNAME", "TMPDIR", "LANG", "LC_*", "XDG_CACHE_HOME", "PYENV_ROOT", "PYENV_VERSION"),
    *("LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "SYSTEMROOT"),
    *("CUDA_*", "CUBLAS_*", "*_VISIBLE_DEVICES", "PYTORCH_*ALLOC_CONF", "TORCH_HOME"),
    *("OMP_*", "MKL_*", "KMP_*", "OPENBLAS_*", "NVPL_*", "TOKENIZERS_PARALLELISM"),
)
TO_DOWNLOAD = (
    *("HF_*", "HUGGING_FACE_HUB_TOKEN", "HUGGINGFACE_HUB_CACHE", "TRANSFORMERS_CACHE", "TRANSFORMERS_OFFLINE"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
)


def model_environment(*, downloads: bool) -> dict[str, str]:
    allowed = TO_RUN + TO_DOWNLOAD if downloads else TO_RUN
    # Proxies are named in either case.
    kept = {name: text for name, text in os.environ.items() if any(fnmatchcase(name.upper(), each) for each in allowed)}
    # With this, torch unpickles only tensors and plain data, whatever the model's own code asks for.
    return kept | {"TORCH_FORCE_WEIGHTS_ONLY_LOAD": "1"}

"use strict";

const resumableWords = document.currentScript.dataset;

function filled(text, values) {
  return text.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

// The API goes by this header alone, and the page's language may not be the browser's.
function headersOf(form) {
  return { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value, "Accept-Language": document.documentElement.lang };
}

function explain(error) {
  const response = error.originalResponse;
  if (!response) return resumableWords.lost;
  try {
    return JSON.parse(response.getBody()).detail;
  } catch {
    return filled(resumableWords.refused, { status: response.getStatus() });
  }
}

// `crypto.randomUUID` exists only on HTTPS and on localhost.
function randomId() {
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16));
}

// The signal's reason is the error of a cancelled upload.
function cancelledBy(button) {
  const controller = new AbortController();
  button.onclick = () => controller.abort(new Error(resumableWords.cancelled));
  return controller.signal;
}

function receiptOf(url, header) {
  return { id: url.split("/").pop(), submission: header("Speechboard-Submission"), page: header("Speechboard-Page") };
}

// Only the site knows whether the last byte has arrived. If it has, this gives the receipt.
async function withdraw(form, url) {
  const headers = { ...headersOf(form), "Tus-Resumable": "1.0.0" };
  const response = await fetch(url, { method: "DELETE", headers, signal: AbortSignal.timeout(60000) }).catch(() => null);
  if (![204, 404].includes(response?.status)) throw new Error(resumableWords.inDoubt);
  const receipt = receiptOf(url, (name) => response.headers.get(name));
  return receipt.submission || receipt.page ? receipt : null;
}

// Survives a dropped connection, and a closed tab if the same file is chosen again.
function sendResumably(endpoint, input, metadata, show, signal) {
  const [form, file, id] = [input.form, input.files[0], randomId()];
  const isSubmission = "check_only" in metadata;
  const isSmall = isSubmission && file.size <= 8 * 1024 * 1024;
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const upload = new tus.Upload(file, {
      endpoint,
      // With an id of our own, the upload can be cancelled before the site has answered.
      metadata: { ...metadata, filename: file.name, upload_id: id },
      headers: headersOf(form),
      chunkSize: 32 * 1024 * 1024,
      // In one request, a small file's time of receipt does not wait for the site's first answer.
      uploadDataDuringCreation: isSmall,
      retryDelays: [0, 1000, 2000, 5000, ...Array(60).fill(10000)],
      fingerprint: async () => JSON.stringify([metadata, file.name, file.size, file.lastModified]),
      removeFingerprintOnSuccess: true,
      onShouldRetry: ({ originalResponse }) => {
        const status = originalResponse?.getStatus() ?? 0;
        const passing = !hasStopped && [0, 409, 500, 502, 503, 504].includes(status);
        // The site cannot begin an upload just now, but it holds bytes that come along, and keeps their time.
        if (status === 503 && !upload.url && isSubmission) upload.options.uploadDataDuringCreation = true;
        // A browser reads no refusal while it is still sending, so every other try goes without the file.
        if (status === 0 && !upload.url) upload.options.uploadDataDuringCreation = isSmall && !upload.options.uploadDataDuringCreation;
        if (status === 0) stopIfChanged();
        if (passing) show(0, resumableWords.retrying);
        return passing;
      },
      onProgress: (sent, total) => {
        const amount = filled(resumableWords.sent, { sent: size(sent), total: size(total) });
        if (!hasStopped) show(sent / total || 0, sent < total ? amount : resumableWords.storing);
      },
      onError: (error) => hasStopped || reject(new Error(explain(error))),
      onSuccess: ({ lastResponse }) => hasStopped || resolve(receiptOf(upload.url, (name) => lastResponse.getHeader(name))),
    });
    let hasStopped = false;

    function stop(reason) {
      if (hasStopped) return;
      hasStopped = true;
      upload.abort();
      show(0, resumableWords.cancelling);
      withdraw(form, upload.url ?? `${endpoint}/${id}`).then((receipt) => (receipt ? resolve(receipt) : reject(reason)), reject);
    }

    async function stopIfChanged() {
      if (await isReadable(file)) return;
      forgetChoice(input);
      stop(new Error(changedText(file)));
    }

    signal.addEventListener("abort", () => stop(signal.reason));
    upload.findPreviousUploads().then(([previous]) => {
      if (previous) upload.resumeFromPreviousUpload(previous);
      upload.start();
    });
  });
}

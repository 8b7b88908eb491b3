// What to do about a failure, by its code. The server's own sentence says that only in English.

const MIRROR = "请检查网络。连不上 Hugging Face 时，可以用环境变量 HF_ENDPOINT 指定镜像，再重新启动。";
const DISK = "请确认磁盘还有空间，而且该文件夹可以写入。";
const VOICE_LOG = "请查看语音服务器的日志，或先换一个音色。";

/** Members cannot change settings, and are not told the cause. */
export const ASK_THE_OWNER = "如果一直这样，请告诉这台服务器的主人。";

/** @type {Record<string, string | undefined>} */
export const HELP = {
  error: "请再试一次。服务器的日志里有详细原因。",
  llm_unreachable: "请确认模型服务已经启动，并在设置里检查地址。",
  llm_key: "请在设置里填写正确的 API 密钥。",
  llm_forbidden: "这个服务可能不支持你所在的国家或网络，或者你的账号无权使用这个模型。",
  llm_model: "请在模型服务里加载它，或在设置里换一个模型。",
  llm_busy: "它可能还在加载，请稍后再试。",
  llm_quota: "请充值，或在设置里换一个模型。",
  llm_timeout: "请再试一次，或换一个更快的模型。",
  llm_empty: "请再试一次，或换一个模型。",
  llm_overflow: "请把话说短一些，或调大模型的上下文长度。",
  llm_failed: "请再试一次，或查看模型服务的日志。",
  llm_fallback: "它只会英语，而且常常答非所问。建议在设置里换一个更好的模型。",
  asr_failed: "请再试一次。如果用的是识别服务器，请在设置里检查它的地址、模型和密钥。",
  model_offline: MIRROR,
  model_refused: MIRROR,
  model_unknown: "请检查模型的名称。",
  model_unsupported: "请换一个模型。",
  model_broken: "请重新下载这个模型，或换一个。",
  model_disk_full: "请腾出空间，或用 models_dir 把模型放到别的磁盘上。",
  model_unwritable: "请把 models_dir 设为一个可以写入的文件夹。",
  no_voice: "回复会以文字显示。请在音色列表里下载或添加一个会说这种语言的音色。",
  voice_downloading: "下载完成后会自动使用。",
  voice_download_failed: MIRROR,
  wrong_server: "请检查音色里填写的地址和端口。",
  key_refused: "请检查这个音色的密钥。",
  server_aborted: VOICE_LOG,
  server_refused: VOICE_LOG,
  server_stalled: VOICE_LOG,
  storage: DISK,
  unwritable: DISK,
};

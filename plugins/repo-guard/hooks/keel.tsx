// The shell that every Keel mod shares: it sends events to the plugin's binary and draws the reply.

import type { EngineInterface, PluginOptions, RenderElement, RenderInput } from 'claude-code'

import type { Reply as BinaryReply, Row, Segment, View } from './protocol'
import { PROTOCOL_VERSION } from './protocol'

const NAME = 'repo-guard'
const BINARY = 'repo-guard-0.2.0'
const STILL_INSTALLING = 75
/** The bold tones. Every other tone is named after its theme colour. */
const COLOURS: Partial<Record<Segment['tone'], string>> = { heading: 'text', alarm: 'error' }

/** A stand-in is made here when the binary does not answer. Its view and its result say why. */
export type Reply = BinaryReply & { is_stand_in?: true }

export type Link = {
  options: PluginOptions
  timeoutMs: number
  view: View
  memory: unknown
  /** The last call. Each waits for the one before, because it needs that one's memory. */
  turn: Promise<unknown>
  /** The binary was started directly and gave no reply. The launcher replaces one that is damaged. */
  needsLauncher: boolean
}

export function createLink(options: PluginOptions, timeoutMs = 5_000): Link {
  return {
    options,
    timeoutMs,
    view: { rows: [] },
    memory: null,
    turn: Promise.resolve(),
    needsLauncher: false,
  }
}

/** Sends an event and applies the reply. A failure becomes a reply that shows its cause. */
export function send($: EngineInterface, link: Link, event: unknown): Promise<Reply> {
  const reply = link.turn
    .then(() => call($, link, event))
    .catch((error: unknown) => standIn(link, `${NAME} is not running: ${String(error)}`, false))
    .then(answer => apply($, link, answer))
  link.turn = reply
  return reply
}

async function call($: EngineInterface, link: Link, event: unknown): Promise<Reply> {
  const native = `${$.plugin.root}/.native/${BINARY}`
  const isInPlace = (await $.fs.exists(native)) || (await $.fs.exists(`${native}.exe`))
  const isDirect = isInPlace && !link.needsLauncher
  link.needsLauncher = isDirect
  const program = isDirect ? [native] : ['sh', `${$.plugin.root}/bin/${NAME}`]
  const { exitCode, stdout, stderr } = await $.process.run([...program, 'mod'], {
    stdin: JSON.stringify({
      version: PROTOCOL_VERSION,
      options: link.options,
      memory: link.memory,
      event,
    }),
    env: await $.process.hookEnv(),
    timeoutMs: link.timeoutMs,
  })
  if (exitCode !== 0) {
    return standIn(link, stderr.trim().split('\n').at(-1) ?? '', exitCode === STILL_INSTALLING)
  }
  const reply = JSON.parse(stdout) as Reply
  link.needsLauncher = false
  return reply
}

export function rowOf(text: string, tone: Segment['tone'], wraps: boolean): Row {
  return { segments: [{ text, tone, min_columns: 0, button: null }], wraps }
}

function standIn(link: Link, cause: string, isInstalling: boolean): Reply {
  const retryMs = isInstalling || link.needsLauncher ? 1_000 : 60_000
  const text = cause.replace(/\p{Cc}/gu, '') || `${NAME} stopped without saying why`
  return {
    version: PROTOCOL_VERSION,
    view: { rows: [rowOf(text, 'inactive', false)] },
    pane: null,
    effects: [],
    result: text,
    denial: null,
    refresh_after_ms: retryMs,
    memory: link.memory,
    is_stand_in: true,
  }
}

function apply($: EngineInterface, link: Link, reply: Reply): Reply {
  link.memory = reply.memory
  link.view = reply.view
  $.ui.invalidate('ui.render')
  for (const effect of reply.effects) {
    if (effect.kind === 'toast') {
      $.ui.toast(effect.text, { timeoutMs: 8_000 })
    } else if (effect.kind === 'notify') {
      $.ui.notify(effect.text).catch(() => $.ui.toast(effect.text))
    } else if (effect.kind === 'log') {
      $.ui.log(effect.text)
    }
  }
  return reply
}

/** The view at this width, or nothing if it is empty. */
export function draw(
  $: EngineInterface,
  e: RenderInput,
  view: View,
  columns: number,
  onPress?: (button: string) => unknown,
): RenderElement | undefined {
  const { Box, Button, Text } = $.ui.resolve(e)
  const styled = ({ text, tone }: Segment): RenderElement => (
    <Text color={COLOURS[tone] ?? tone} bold={tone in COLOURS} inverse={tone === 'alarm'}>
      {text}
    </Text>
  )
  const rows = view.rows.flatMap(({ segments, wraps }) => {
    const shown = segments.filter(segment => segment.min_columns <= columns)
    if (shown.every(segment => segment.button === null)) {
      return shown.length === 0
        ? []
        : [<Text wrap={wraps ? 'wrap' : 'truncate-end'}>{shown.map(styled)}</Text>]
    }
    const last = shown.at(-1)
    const cells = shown.map(segment => {
      const { text, button } = segment
      return (
        <Box flexShrink={segment === last && button === null ? 1 : 0}>
          {button === null ? (
            <Text wrap={wraps ? 'wrap' : 'truncate-end'}>{styled(segment)}</Text>
          ) : (
            <Button key={button} label={text} onPress={() => void onPress?.(button)} />
          )}
        </Box>
      )
    })
    return [<Box>{cells}</Box>]
  })
  return rows.length === 0 ? undefined : <Box flexDirection="column">{rows}</Box>
}

export function framedBelow(
  $: EngineInterface,
  e: RenderInput,
  above: RenderElement,
  framed: RenderElement,
): RenderElement {
  const { Box } = $.ui.resolve(e)
  return (
    <Box flexDirection="column">
      {above}
      <Box borderStyle="round" borderColor="warning" paddingX={1}>
        {framed}
      </Box>
    </Box>
  )
}

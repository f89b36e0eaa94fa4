// Draws a view from the binary. Only here is the width known, so only here are segments dropped.

import type { EngineInterface, RenderElement, RenderInput } from 'claude-code'

import type { Row, Segment, View } from './protocol'

/** The bold tones. Every other tone is named after its theme colour. */
const COLOURS: Partial<Record<Segment['tone'], string>> = { heading: 'text', alarm: 'error' }

export function rowOf(text: string, tone: Segment['tone'], wraps: boolean): Row {
  return { segments: [{ text, tone, min_columns: 0, button: null }], wraps }
}

/** The view at this width, or nothing if it is empty. */
export function draw(
  $: EngineInterface,
  e: RenderInput,
  view: View,
  columns: number,
  onPress?: (button: string) => unknown,
): RenderElement | undefined {
  const { Box, Button, Link, Text } = $.ui.resolve(e)
  const styled = ({ text, tone, link }: Segment): RenderElement => (
    <Text color={COLOURS[tone] ?? tone} bold={tone in COLOURS} inverse={tone === 'alarm'}>
      {link === undefined ? text : <Link href={link}>{text}</Link>}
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

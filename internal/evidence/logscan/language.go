package logscan

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"fixup/internal/evidence/crash"
	"fixup/internal/sys/lazy"
)

const (
	errorWord    = "error:"
	warningWord  = "warning:"
	noBreakSpace = "\u00a0"
	wideColon    = "："
)

// severity is the word that starts a diagnostic, in translated text.
var severity = lazy.Regexp(errorWord + "|" + warningWord + "|note:")

// phrasebook gives the words that frame a diagnostic as GCC and the C library print them in other locales.
// The message itself stays as it is, so signatures lean on names and options, which nobody translates.
func phrasebook() map[string][]string {
	return map[string][]string{
		crash.GCCSign: {
			"interner Compiler-Fehler:", "erreur interne du compilateur:", "error interno del compilador:",
			"internt kompilatorfel:", "внутренняя ошибка компилятора:", "внутрішня помилка компілятора:",
			"编译器内部错误：", "編譯器內部錯誤：", "コンパイラ内部エラー:",
		},
		"fatal error:": {
			"schwerwiegender Fehler:", "erreur fatale:", "error fatal:", "ödesdigert fel:",
			"фатальная ошибка:", "критична помилка:", "致命错误：", "嚴重錯誤：", "致命的エラー:",
		},
		errorWord: {
			"Error:", "Fehler:", "erreur:", "Erreur:", "fel:", "fejl:", "fout:", "virhe:", "hata:",
			"ошибка:", "помилка:", "错误：", "錯誤：", "エラー:",
		},
		warningWord: {
			"Warning:", "Warnung:", "attention:", "aviso:", "varning:", "advarsel:", "varoitus:", "UYARI:",
			"предупреждение:", "попередження:", "警告：", "警告:",
		},
		"note:": {"Anmerkung:", "nota:", "anm:", "замечание:", "зауваження:", "附注：", "附註：", "備考:"},
		"Segmentation fault": {
			"Speicherzugriffsfehler", "Erreur de segmentation", "Violación de segmento", "Segmenteringsfel",
			"Ошибка сегментирования", "Помилка адресування", "段错误", "程式記憶體區段錯誤",
		},
		"Killed": {"Getötet", "Processus arrêté", "Terminado (killed)", "Убито", "已杀死", "強制終了"},
		"No space left on device": {
			"kein Speicherplatz mehr verfügbar", "Aucun espace disponible sur le périphérique",
			"No queda espacio en el dispositivo", "не осталось свободного места",
			"设备上没有空间", "デバイスに空き領域がありません",
		},
	}
}

// translator puts a line's framing words into English.
var translator = sync.OnceValue(func() *strings.Replacer {
	pairs := []string{noBreakSpace, " ", wideColon, ": "}
	book := phrasebook()
	for _, english := range slices.Sorted(maps.Keys(book)) {
		for _, foreign := range book[english] {
			pairs = append(pairs, foreign, english)
		}
	}
	return strings.NewReplacer(pairs...)
})

// translatedWords are those that a line can have in translation, though not as it stands in the log.
var translatedWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for english := range translations() {
		for word := range strings.FieldsSeq(english) {
			words[word] = true
		}
	}
	return words
})

// translations is the phrasebook without its colons, as fragments are.
var translations = sync.OnceValue(func() map[string][]string {
	bare := map[string][]string{}
	for english, phrases := range phrasebook() {
		english = strings.TrimSuffix(english, ":")
		for _, phrase := range phrases {
			bare[english] = append(bare[english], strings.TrimRight(phrase, ":"+wideColon))
		}
	}
	return bare
})
